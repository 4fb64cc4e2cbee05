// Holds llama.cpp's Jinja engine to limits, and to Python's idea of whitespace.
#include "chat/shim/shim.h"

using namespace jinja;
using mw_shim::limit_passed;

namespace {

// ---- Limits ----

constexpr int MOST_SECONDS = 2;
constexpr size_t MOST_BYTES = size_t{64} << 20, MOST_ITEMS = 100000;

// What one run of a template has used. It is a variable of that run, since threads share the
// template, and its name is none that a template could write.
struct allowance : value_func_t {
    static constexpr const char *NAME = "the allowance";
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    size_t written = 0;
    std::vector<value> left_operands;
    allowance() : value_func_t(NAME, nullptr) {}
};

allowance &allowance_in(context &scope) {
    return dynamic_cast<allowance &>(*scope.get_val(allowance::NAME));
}

size_t size_of(const value &v) {
    if (is_val<value_string>(v))
        return cast_val<value_string>(v)->val_str.length();
    return is_val<value_array>(v) ? v->as_array().size() * 64 : 0;
}

void check_size(double bytes) {
    if (bytes > MOST_BYTES)
        throw limit_passed{"it makes more than 64 MiB of text"};
}

// The engine has no hook, so limits are nodes of ours in the parsed template: one that runs
// another node, and then a function on its value.
using inspection = std::function<value(value, context &)>;

struct inspected : expression {
    statement_ptr inner;
    inspection inspect;
    value execute_impl(context &scope) const override {
        return inspect(inner->execute(scope), scope);
    }
};

void wrap(statement_ptr &node, const inspection &inspect) {
    auto wrapper = std::make_unique<inspected>();
    wrapper->pos = node->pos;
    wrapper->inner = std::move(node);
    wrapper->inspect = inspect;
    node = std::move(wrapper);
}

void put_first(statements &body, const inspection &inspect) {
    body.insert(body.begin(), std::make_unique<noop_statement>());
    body.front()->pos = 0;
    wrap(body.front(), inspect);
}

// Only loops and macros can repeat, so their bodies are where time is checked.
void limit_body(statements &body) {
    for (statement_ptr &node : body)
        wrap(node, [](value v, context &scope) {
            allowance &used = allowance_in(scope);
            used.written += size_of(v) / 4; // nested bodies count the same text again
            check_size(double(used.written));
            return v;
        });
    put_first(body, [](value v, context &scope) {
        auto taken = std::chrono::steady_clock::now() - allowance_in(scope).start;
        if (taken > std::chrono::seconds(MOST_SECONDS))
            throw limit_passed{"it runs for more than 2 seconds"};
        return v;
    });
}

// Doubling or multiplying a string fills memory before any loop comes round.
void limit_operands(binary_expression &node) {
    bool repeats = node.op.value == "*";
    wrap(node.left, [](value v, context &scope) {
        allowance_in(scope).left_operands.push_back(v);
        return v;
    });
    wrap(node.right, [repeats](value v, context &scope) {
        std::vector<value> &waiting = allowance_in(scope).left_operands;
        value first = std::move(waiting.back());
        waiting.pop_back();
        auto extent = [](const value &operand) {
            return is_val<value_int>(operand) ? double(operand->as_int())
                                              : double(size_of(operand));
        };
        size_t sum = size_of(first) + size_of(v);
        check_size(repeats && sum ? extent(first) * extent(v) : double(sum));
        return v;
    });
}

// As in the sandbox that transformers uses.
value limited_range(const func_args &arguments) {
    auto at = [&](size_t i) { return double(arguments.get_pos(i)->as_int()); };
    size_t count = arguments.count();
    double span = count > 1 ? at(1) - at(0) : at(0), step = count > 2 ? at(2) : 1;
    if (step != 0 && span / step > MOST_ITEMS)
        throw limit_passed{"it asks for a range of more than 100000 numbers"};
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
    wrap(operand, [left, right](value v, context &scope) -> value {
        if (!is_val<value_string>(v) || scope.is_get_stats) // which follows the value itself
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

void adapt(statement *node) {
    if (auto *loop = dynamic_cast<for_statement *>(node)) {
        limit_body(loop->body);
    } else if (auto *macro = dynamic_cast<macro_statement *>(node)) {
        limit_body(macro->body);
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

void adapt_all(program &parsed) {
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
        adapt(const_cast<statement *>(node));
}

} // namespace

program jinja::mw_parse_with_limits(const lexer_result &words) {
    program parsed = parse_from_tokens(words);
    adapt_all(parsed);
    put_first(parsed.body, [](value v, context &scope) {
        scope.set_val(allowance::NAME, std::make_shared<allowance>());
        scope.set_val("range", mk_val<value_func>("range", limited_range));
        return v;
    });
    return parsed;
}
