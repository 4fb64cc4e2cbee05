// The chat library's parser for a reply, and the same parser laid out as an automaton.
//
// The library is asked about one tool of ours, and never about the caller's. That gives the markup
// around any name, key and value, and leaves the schemas to our own grammar.
#include "chat/shim/shim.h"

#include <algorithm>

#include <chat-peg-parser.h>

namespace {

using tags = common_chat_peg_builder;
using parser_id = common_peg_parser_id;

constexpr std::string_view NAME = "probe_tool", KEYS[] = {"probe_text", "probe_number"};
// The library tries a template with this id, and may then take it for a part of the markup.
constexpr std::string_view ITS_OWN_ID = "call00001";
constexpr const char *PARAMETERS = R"({"type": "object", "properties": {
    "probe_text": {"type": "string"}, "probe_number": {"type": "integer"}}})";

// Of the free parts of markup: an id, and attributes or a name that is said twice.
constexpr size_t LONGEST_ID = 16, LONGEST_ATTRIBUTES = 64;

struct form : mw_form {
    common_chat_params library;
    std::vector<mw_form_state> own_states;
    std::vector<mw_text> own_markers, own_stops;
};

// ---- From the parser to the automaton ----

class layout {
  public:
    layout(const common_peg_arena &parser, mw_texts end_names, std::vector<mw_form_state> &out)
        : arena(parser), ends(end_names), states(out) {}

    void add(parser_id id) {
        if (++depth > 100 || states.size() >= MW_MOST_FORM_STATES)
            throw std::runtime_error("the form of its replies is too intricate");
        std::visit([this](const auto &node) { add_node(node); }, arena.get(id));
        depth--;
    }

    size_t add_state(mw_state_kind kind) {
        states.push_back({});
        states.back().kind = kind;
        return states.size() - 1;
    }

  private:
    const common_peg_arena &arena;
    mw_texts ends;
    std::vector<mw_form_state> &states;
    size_t depth = 0, loop_start = 0;
    bool is_in_id = false;

    void add_set(mw_state_kind kind, size_t most, const std::function<int(int)> &has) {
        mw_form_state &state = states[add_state(kind)];
        state.most = most;
        for (int byte = ' '; byte < 0x7F; byte++)
            state.set[byte] = has(byte) != 0;
    }

    void add_free_run() {
        add_set(MW_FORM_RUN, is_in_id ? LONGEST_ID : LONGEST_ATTRIBUTES, [this](int byte) {
            return isalnum(byte) || strchr(is_in_id ? "_-" : "_-. =\"", byte);
        });
    }

    void add_text(std::string_view text) {
        auto take = [&](std::string_view word) {
            bool is_there = text.substr(0, word.size()) == word;
            text.remove_prefix(is_there ? word.size() : 0);
            return is_there;
        };
        auto take_end = [&](mw_text end) { return take({end.bytes, end.length}); };
        while (!text.empty()) {
            if (std::any_of(ends.at, ends.at + ends.count, take_end)) {
                add_state(MW_FORM_END);
            } else if (take(NAME)) {
                add_state(MW_SAME_NAME);
            } else if (take(KEYS[0]) || take(KEYS[1])) {
                add_state(MW_SAME_KEY);
            } else if (take(ITS_OWN_ID)) {
                add_set(MW_FORM_RUN, LONGEST_ID, isalnum);
            } else {
                states[add_state(MW_FORM_BYTE)].byte = text.front();
                text.remove_prefix(1);
            }
        }
    }

    void add_optional(const std::function<void()> &add_part) {
        size_t fork = add_state(MW_FORM_FORK);
        add_part();
        states[fork].target = states.size();
    }

    // Looking ahead, and the start and end of the input, add nothing.
    template <typename Other> void add_node(const Other &) {}

    // The library expects a comma between two calls, even where the template writes none.
    void add_node(const common_peg_literal_parser &node) {
        bool starts_loop = states.size() <= loop_start + 1 && loop_start > 0;
        if (node.literal != ", " && !(node.literal == "," && starts_loop && !has_keys()))
            return add_text(node.literal);
        add_optional([this] { add_text(","); });
        if (node.literal == ", ")
            add_state(MW_FORM_BLANKS);
    }

    void add_node(const common_peg_sequence_parser &node) {
        for (parser_id child : node.children)
            add(child);
    }

    void add_node(const common_peg_choice_parser &node) {
        std::vector<size_t> exits;
        for (size_t i = 0; i + 1 < node.children.size(); i++)
            add_optional([&] {
                add(node.children[i]);
                exits.push_back(add_state(MW_FORM_JUMP));
            });
        if (!node.children.empty())
            add(node.children.back());
        for (size_t exit : exits)
            states[exit].target = states.size();
    }

    void add_node(const common_peg_repetition_parser &node) {
        auto add_some = [&] {
            size_t first = states.size();
            if (node.max_count != 1)
                loop_start = first;
            add(node.child);
            if (node.max_count != 1)
                states[add_state(MW_FORM_AGAIN)].target = first;
        };
        if (node.min_count)
            add_some();
        else if (node.max_count)
            add_optional(add_some);
    }

    void add_node(const common_peg_space_parser &) {
        add_state(MW_FORM_BLANKS);
    }

    void add_node(const common_peg_chars_parser &node) {
        auto has = [&](int byte) {
            return node.negated != std::any_of(node.ranges.begin(), node.ranges.end(),
                                               [=](auto range) { return range.contains(byte); });
        };
        for (int i = 0; i < node.min_count; i++)
            add_set(MW_FORM_ONE_OF, 1, has);
        if (node.max_count != node.min_count)
            add_set(MW_FORM_RUN, node.max_count < 0 ? LONGEST_ID : node.max_count - node.min_count,
                    has);
    }

    void add_node(const common_peg_string_parser &) {
        add_free_run();
    }

    void add_node(const common_peg_until_parser &node) {
        if (node.content == COMMON_PEG_INVALID_PARSER_ID)
            add_free_run();
        else
            add(node.content);
        if (!node.include)
            return;
        add(node.branches.at(0).delimiter);
        if (node.branches[0].rest != COMMON_PEG_INVALID_PARSER_ID)
            add(node.branches[0].rest);
    }

    // That rule of Gemma's only passes over stray text.
    void add_node(const common_peg_rule_parser &node) {
        if (node.name != "scan-to-toolcall")
            add(node.child);
    }

    void add_node(const common_peg_ref_parser &node) {
        add(arena.get_rule(node.name));
    }

    void add_node(const common_peg_atomic_parser &node) {
        add(node.child);
    }

    void add_node(const common_peg_gbnf_parser &node) {
        if (!node.grammar.empty())
            add(node.child);
    }

    void add_node(const common_peg_tag_parser &node) {
        static constexpr std::pair<const char *, mw_state_kind> HOLES[] = {
            {tags::REASONING, MW_THOUGHT_HOLE},    {tags::CONTENT, MW_CONTENT_HOLE},
            {tags::TOOL_NAME, MW_NAME_HOLE},       {tags::TOOL_ARG_NAME, MW_KEY_HOLE},
            {tags::TOOL_ARG_VALUE, MW_VALUE_HOLE}, {tags::TOOL_ARG_STRING_VALUE, MW_STRING_HOLE}};
        for (auto [tag, kind] : HOLES)
            if (node.tag == tag) {
                add_state(kind);
                return;
            }
        if (node.tag == tags::TOOL_ARGS && !has_keys()) {
            add_state(MW_ARGUMENTS_HOLE);
            return;
        }
        bool was_in_id = is_in_id;
        is_in_id = is_in_id || node.tag == tags::TOOL_ID;
        add(node.child);
        is_in_id = was_in_id;
    }

    bool has_keys() const {
        for (parser_id id = 0; id < arena.size(); id++) {
            const auto *node = std::get_if<common_peg_tag_parser>(&arena.get(id));
            if (node && node->tag == tags::TOOL_ARG_NAME)
                return true;
        }
        return false;
    }
};

// A loop leads back, so this goes round until nothing more is found.
void find_what_is_ahead(std::vector<mw_form_state> &states) {
    constexpr unsigned FREE_TEXT = MW_THOUGHT_HOLE | MW_CONTENT_HOLE;
    constexpr unsigned STOPS = MW_NAME_HOLE | MW_ARGUMENTS_HOLE | MW_KEY_HOLE | MW_STRING_HOLE |
                               MW_VALUE_HOLE | MW_FORM_END;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = states.size(); i-- > 0;) {
            mw_form_state &state = states[i];
            unsigned ahead = state.kind & (FREE_TEXT | STOPS);
            if (!(state.kind & (STOPS | MW_FORM_JUMP)))
                ahead |= states[i + 1].ahead;
            if (state.kind & (MW_FORM_JUMP | MW_FORM_FORK | MW_FORM_AGAIN))
                ahead |= states[state.target].ahead;
            has_grown = has_grown || ahead != state.ahead;
            state.ahead = ahead;
        }
    }
}

// ---- Asking the library ----

common_chat_params ask_library(const mw_template &chat, mw_form_request request) {
    std::vector<std::string> long_numbers;
    common_chat_templates_inputs inputs = mw_shim::inputs_of(chat, request.variables, long_numbers);
    common_chat_msg message;
    if (inputs.messages.empty()) {
        message.role = "user";
        message.content = "x";
        inputs.messages.push_back(message);
    }
    inputs.add_generation_prompt = true;
    if (request.has_calls) {
        inputs.tools = {{std::string(NAME), "A tool", PARAMETERS}};
        inputs.tool_choice = COMMON_CHAT_TOOL_CHOICE_AUTO;
        inputs.parallel_tool_calls = true;
    }
    if (request.start != MW_AT_REPLY) {
        message = {};
        message.role = "assistant";
        (request.start == MW_IN_THOUGHT ? message.reasoning_content : message.content) = "x";
        inputs.messages.push_back(message);
        inputs.continue_final_message = COMMON_CHAT_CONTINUATION_AUTO;
    }
    return common_chat_templates_apply(chat.without_tokens.get(), inputs);
}

mw_text text_of(const std::string &text) {
    return {text.data(), text.size()};
}

void list_texts(form &made) {
    constexpr std::string_view GEMMA_QUOTE = "<|\"|>";
    bool has_bare_keys = made.library.format == COMMON_CHAT_FORMAT_PEG_GEMMA4;
    for (const std::string &token : made.library.preserved_tokens)
        if (token.size() > 2 && strchr(">][", token.back()))
            made.own_markers.push_back(text_of(token));
    for (const std::string &stop : made.library.additional_stops)
        made.own_stops.push_back(text_of(stop));
    made.start = text_of(made.library.generation_prompt);
    made.quote = {GEMMA_QUOTE.data(), has_bare_keys ? GEMMA_QUOTE.size() : 0};
    made.markers = {made.own_markers.data(), made.own_markers.size()};
    made.stops = {made.own_stops.data(), made.own_stops.size()};
}

} // namespace

mw_status mw_form_new(const mw_template *chat, mw_form_request request, mw_form **made,
                      mw_error *error) {
    try {
        auto own = std::make_unique<form>();
        own->library = ask_library(*chat, request);
        layout automaton(own->library.parser, request.ends, own->own_states);
        automaton.add(own->library.parser.root());
        if (automaton.add_state(MW_FORM_END) >= MW_MOST_FORM_STATES)
            throw std::runtime_error("the form of its replies is too intricate");
        find_what_is_ahead(own->own_states);
        own->states = own->own_states.data();
        own->count = own->own_states.size();
        list_texts(*own);
        own->takes_several_calls = common_chat_templates_get_caps(chat->without_tokens.get())
                                       .value("supports_parallel_tool_calls", false);
        *made = own.release();
        return MW_OK;
    } catch (...) {
        return mw_shim::describe_failure(error);
    }
}

void mw_form_free(mw_form *given) {
    delete static_cast<form *>(given);
}

size_t mw_form_parse(const mw_form *given, mw_text text, size_t from, mw_span *spans, size_t room) {
    try {
        common_peg_parse_context parsing(std::string(text.bytes, text.length),
                                         COMMON_PEG_PARSE_FLAG_LENIENT);
        auto result = static_cast<const form *>(given)->library.parser.parse(parsing);
        if (result.fail() || (result.success() && result.end < text.length))
            return MW_UNPARSED;
        size_t count = 0;
        parsing.ast.visit(result, [&](const common_peg_ast_node &node) {
            bool is_thought = node.tag == tags::REASONING;
            if ((is_thought || node.tag == tags::CONTENT) && node.end >= from && count < room)
                spans[count++] = {node.start, node.end, is_thought};
        });
        return count;
    } catch (...) {
        return MW_UNPARSED;
    }
}
