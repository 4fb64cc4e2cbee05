// llama.cpp's Jinja engine, held to limits, and to Python's idea of whitespace.
#include "chat/render.h"

#include <chrono>
#include <cstdio>

#include <jinja/parser.h>

using namespace jinja;

namespace {

// ---- Limits ----

constexpr int MOST_SECONDS = 2;
constexpr size_t MOST_BYTES = size_t{64} << 20, MOST_ITEMS = 100000;

struct allowance {
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    size_t written = 0;
};

size_t size_of(const value &v) {
    if (is_val<value_string>(v))
        return cast_val<value_string>(v)->val_str.length();
    return is_val<value_array>(v) ? v->as_array().size() * 64 : 0;
}

void check_size(double bytes) {
    if (bytes > MOST_BYTES)
        throw std::runtime_error("it makes more than 64 MiB of text");
}

// The engine has no hook, so limits are nodes of ours in the parsed template: one that runs
// another node, and then a function on its value.
using inspection = std::function<value(value)>;

struct inspected : expression {
    statement_ptr inner;
    inspection inspect;
    value execute_impl(context &scope) const override {
        return inspect(inner->execute(scope));
    }
};

void wrap(statement_ptr &node, const inspection &inspect) {
    auto wrapper = std::make_unique<inspected>();
    wrapper->pos = node->pos;
    wrapper->inner = std::move(node);
    wrapper->inspect = inspect;
    node = std::move(wrapper);
}

// Only loops and macros can repeat, so their bodies are where time is checked.
void limit_body(statements &body, allowance &left) {
    for (statement_ptr &node : body)
        wrap(node, [&left](value v) {
            left.written += size_of(v) / 4; // nested bodies count the same text again
            check_size(double(left.written));
            return v;
        });
    body.insert(body.begin(), std::make_unique<noop_statement>());
    body.front()->pos = 0;
    wrap(body.front(), [&left](value v) {
        if (std::chrono::steady_clock::now() - left.start > std::chrono::seconds(MOST_SECONDS))
            throw std::runtime_error("it runs for more than 2 seconds");
        return v;
    });
}

// Doubling or multiplying a string fills memory before any loop comes round.
void limit_operands(binary_expression &node) {
    auto first = std::make_shared<value>();
    bool repeats = node.op.value == "*";
    wrap(node.left, [first](value v) { return *first = std::move(v); });
    wrap(node.right, [first, repeats](value v) {
        auto extent = [](const value &operand) {
            return is_val<value_int>(operand) ? double(operand->as_int())
                                              : double(size_of(operand));
        };
        size_t sum = size_of(*first) + size_of(v);
        check_size(repeats && sum ? extent(*first) * extent(v) : double(sum));
        return v;
    });
}

// As in the sandbox that transformers uses.
value limited_range(const func_args &arguments) {
    auto at = [&](size_t i) { return double(arguments.get_pos(i)->as_int()); };
    size_t count = arguments.count();
    double span = count > 1 ? at(1) - at(0) : at(0), step = count > 2 ? at(2) : 1;
    if (step != 0 && span / step > MOST_ITEMS)
        throw std::runtime_error("it asks for a range of more than 100000 numbers");
    return global_builtins().at("range")(arguments);
}

// ---- Whitespace ----

// What Python strips and the engine does not.
constexpr const char *WIDE_SPACES[] = {"\x1C",   "\x1D",   "\x1E",   "\x1F",   "\xC2\x85", "\u00A0",
                                       "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",   "\u2004",
                                       "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",   "\u200A",
                                       "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"};

size_t space_at_edge(std::string_view text, bool left) {
    if (!text.empty() && isspace(static_cast<unsigned char>(left ? text.front() : text.back())))
        return 1;
    for (std::string_view space : WIDE_SPACES)
        if (text.size() >= space.size() &&
            text.substr(left ? 0 : text.size() - space.size(), space.size()) == space)
            return space.size();
    return 0;
}

void strip_edge(std::vector<string_part> &parts, bool left) {
    for (size_t i = 0; i < parts.size(); i++) {
        std::string &own = parts[left ? i : parts.size() - 1 - i].val;
        std::string_view rest = own;
        for (size_t size = 0; (size = space_at_edge(rest, left));)
            rest = rest.substr(left ? size : 0, rest.size() - size);
        own = std::string(rest);
        if (!own.empty())
            return;
    }
}

void strip_as_python(statement_ptr &operand, const statement_ptr &function) {
    const auto *name = cast_stmt<identifier>(function);
    bool both = name && (name->val == "trim" || name->val == "strip");
    bool left = both || (name && name->val == "lstrip");
    bool right = both || (name && name->val == "rstrip");
    if (!left && !right)
        return;
    wrap(operand, [left, right](value v) -> value {
        if (!is_val<value_string>(v))
            return v;
        jinja::string text = v->as_string();
        if (left)
            strip_edge(text.parts, true);
        if (right)
            strip_edge(text.parts, false);
        return mk_val<value_string>(std::move(text));
    });
}

// ---- The parsed template ----

void adapt(statement *node, allowance &left) {
    if (auto *loop = dynamic_cast<for_statement *>(node)) {
        limit_body(loop->body, left);
    } else if (auto *macro = dynamic_cast<macro_statement *>(node)) {
        limit_body(macro->body, left);
    } else if (auto *binary = dynamic_cast<binary_expression *>(node)) {
        if (binary->op.value == "+" || binary->op.value == "~" || binary->op.value == "*")
            limit_operands(*binary);
    } else if (auto *filter = dynamic_cast<filter_expression *>(node)) {
        strip_as_python(filter->operand, filter->filter);
    } else if (auto *call = dynamic_cast<call_expression *>(node)) {
        auto *method = cast_stmt<member_expression>(call->callee);
        if (method && !method->computed && call->args.empty())
            strip_as_python(method->object, method->property);
    }
}

void adapt_all(program &parsed, allowance &left) {
    std::vector<const statement *> nodes;
    for (const statement_ptr &node : parsed.body)
        nodes.push_back(node.get());
    context visiting;
    visiting.visitor = [&nodes](bool, const statement *, const std::vector<visitor_pair> &parts) {
        for (const visitor_pair &part : parts)
            for (const statement *child : part.second)
                if (child)
                    nodes.push_back(child);
    };
    for (size_t visited = 0; visited < nodes.size();)
        nodes[visited++]->visit(visiting);
    for (const statement *node : nodes)
        adapt(const_cast<statement *>(node), left);
}

// ---- Variables ----

value from_json(json_t *json, bool quoted) {
    const char *key = nullptr;
    json_t *inner = nullptr;
    if (json_is_object(json)) {
        auto object = mk_val<value_object>();
        json_object_foreach (json, key, inner) {
            // Templates build markers from a role, so one that is only a word is not quoted.
            const char *text = json_string_value(inner);
            bool role =
                !strcmp(key, "role") && text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz_")];
            object->insert(mk_val<value_string>(jinja::string(key, quoted)),
                           from_json(inner, quoted && !role));
        }
        return object;
    }
    if (json_is_array(json)) {
        auto array = mk_val<value_array>();
        for (size_t i = 0; i < json_array_size(json); i++)
            array->push_back(from_json(json_array_get(json, i), quoted));
        return array;
    }
    if (json_is_string(json))
        return mk_val<value_string>(
            jinja::string(std::string(json_string_value(json), json_string_length(json)), quoted));
    if (json_is_integer(json))
        return mk_val<value_int>(json_integer_value(json));
    if (json_is_real(json))
        return mk_val<value_float>(json_real_value(json));
    if (json_is_boolean(json))
        return mk_val<value_bool>(json_is_true(json));
    return mk_val<value_none>();
}

void set_all(context &scope, json_t *variables, bool quoted) {
    const char *name = nullptr;
    json_t *inner = nullptr;
    json_object_foreach (variables, name, inner) {
        scope.set_val(name, from_json(inner, quoted));
    }
}

value_string render(const char *source, json_t *own, json_t *given) {
    allowance left;
    lexer_result words = lexer().tokenize(source);
    program parsed = parse_from_tokens(words);
    adapt_all(parsed, left);
    context scope(words.source);
    scope.set_val("range", mk_val<value_func>("range", limited_range));
    set_all(scope, own, false);
    set_all(scope, given, true);
    return runtime::gather_string_parts(runtime(scope).execute(parsed));
}

// The engine's message quotes the source over several lines, between the place and the cause.
void describe(const std::string &message, mw_error *error) {
    size_t place = message.find(" at line "), cause = message.rfind("\nError: ");
    std::string line = message.substr(0, message.find('\n'));
    if (place != std::string::npos && cause != std::string::npos)
        line = message.substr(cause + 8) + " (" +
               message.substr(place + 4, message.find(" in source", place) - place - 4) + ")";
    snprintf(error->message, sizeof error->message, "%s", line.c_str());
}

} // namespace

bool mw_render_guesses(void) {
    return false;
}

mw_status mw_render_template(const char *source, json_t *own, json_t *given, mw_render_sink sink,
                             void *user, mw_error *error) {
    *error = {MW_ERROR_MEMORY, "out of memory"};
    try {
        try {
            value_string text = render(source, own, given);
            for (const string_part &part : text->val_str.parts)
                if (!sink(user, part.val.data(), part.val.size(), part.is_input))
                    return MW_ERROR_MEMORY;
            return MW_OK;
        } catch (const std::exception &failure) {
            describe(failure.what(), error);
            return error->status = MW_ERROR_UNSUPPORTED;
        }
    } catch (...) {
        return MW_ERROR_MEMORY;
    }
}
