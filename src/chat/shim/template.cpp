// Renders a conversation with llama.cpp's chat library.
#include "chat/shim/shim.h"

#include <algorithm>
#include <cstdio>

extern "C" const char *mw_verbatim_text(const json_t *value); // its header is for C alone

namespace {

// ---- Variables ----

constexpr int64_t FIRST_STAND_IN = 7351902468135790000;

common_json converted(json_t *json, std::vector<std::string> &long_numbers) {
    const char *key = nullptr;
    json_t *inner = nullptr;
    if (json_is_object(json)) {
        common_json object = common_json::object();
        json_object_foreach (json, key, inner) {
            object[key] = converted(inner, long_numbers);
        }
        return object;
    }
    if (json_is_array(json)) {
        common_json array = common_json::array();
        for (size_t i = 0; i < json_array_size(json); i++)
            array.push_back(converted(json_array_get(json, i), long_numbers));
        return array;
    }
    if (mw_verbatim_text(json)) {
        long_numbers.emplace_back(mw_verbatim_text(json));
        return FIRST_STAND_IN + int64_t(long_numbers.size() - 1);
    }
    if (json_is_string(json))
        return std::string(json_string_value(json), json_string_length(json));
    if (json_is_integer(json))
        return int64_t(json_integer_value(json));
    if (json_is_real(json))
        return json_real_value(json);
    return json_is_boolean(json) ? common_json(bool(json_is_true(json))) : common_json(nullptr);
}

void restore(std::string &text, const std::vector<std::string> &long_numbers) {
    const std::string first = std::to_string(FIRST_STAND_IN), shared = first.substr(0, 14);
    for (size_t at = 0; (at = text.find(shared, at)) != std::string::npos; at++) {
        std::string digits = text.substr(at, first.size());
        auto index = size_t(strtoll(digits.c_str(), nullptr, 10) - FIRST_STAND_IN);
        if (index < long_numbers.size())
            text.replace(at, digits.size(), long_numbers[index]);
    }
}

bool are_openai_tools(const json_t *tools) {
    return json_object_get(json_array_get(tools, 0), "function") != nullptr;
}

// ---- Rendering ----

// A template whose replies the library cannot make out may still lay out a conversation.
common_chat_prompt render(const mw_template &chat, common_chat_templates_inputs inputs) {
    try {
        return common_chat_templates_apply(chat.with_tokens.get(), inputs).prompt;
    } catch (const std::exception &) {
        inputs.force_pure_content = true;
        return common_chat_templates_apply(chat.with_tokens.get(), inputs).prompt;
    }
}

// Templates build markers from a role, so that is not quoted.
bool is_role(const std::string &text, const common_chat_templates_inputs &inputs) {
    return std::any_of(inputs.messages.begin(), inputs.messages.end(),
                       [&](const common_chat_msg &message) {
                           return !strcasecmp(message.role.c_str(), text.c_str()) ||
                                  (message.role == "developer" && text == "system");
                       });
}

common_chat_params usual_reply(const mw_template &chat) {
    common_chat_templates_inputs inputs;
    inputs.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
    inputs.messages.resize(1);
    inputs.messages[0].role = "user";
    inputs.messages[0].content = "x";
    try {
        return common_chat_templates_apply(chat.without_tokens.get(), inputs);
    } catch (const std::exception &) {
        return {};
    }
}

// The engine's message quotes the source over several lines, between the place and the cause.
std::string one_line_of(const std::string &message) {
    size_t place = message.find(" at line "), cause = message.rfind("\nError: ");
    if (place == std::string::npos || cause == std::string::npos)
        return message.substr(0, message.find('\n'));
    return message.substr(cause + 8) + " (" +
           message.substr(place + 4, message.find(" in source", place) - place - 4) + ")";
}

} // namespace

common_chat_templates_inputs mw_shim::inputs_of(const mw_template &chat, json_t *variables,
                                                std::vector<std::string> &long_numbers) {
    common_chat_templates_inputs inputs;
    inputs.tool_choice = COMMON_CHAT_TOOL_CHOICE_NONE;
    inputs.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
    inputs.enable_thinking = chat.usual.supports_thinking;
    inputs.chat_template_kwargs["preserve_reasoning"] = "true";
    const char *key = nullptr;
    json_t *given = nullptr;
    json_object_foreach (variables, key, given) {
        std::string name = key;
        common_json value = converted(given, long_numbers);
        if (name == "messages")
            inputs.messages = common_chat_msgs_parse_oaicompat(value);
        else if (name == "tools" && are_openai_tools(given))
            inputs.tools = common_chat_tools_parse_oaicompat(value);
        else if (name == "add_generation_prompt")
            inputs.add_generation_prompt = !json_is_false(given);
        else if (name == "enable_thinking" && json_is_boolean(given))
            inputs.enable_thinking = json_is_true(given);
        else
            inputs.chat_template_kwargs[name] = value.dump();
    }
    return inputs;
}

mw_status mw_shim::describe_failure(mw_error *error) noexcept {
    *error = {MW_ERROR_UNSUPPORTED, ""};
    try {
        try {
            throw;
        } catch (const limit_passed &failure) {
            snprintf(error->message, sizeof error->message, "%s", failure.cause);
        } catch (const std::bad_alloc &) {
            throw;
        } catch (const std::exception &failure) {
            snprintf(error->message, sizeof error->message, "%s",
                     one_line_of(failure.what()).c_str());
        }
    } catch (...) {
        *error = {MW_ERROR_MEMORY, "out of memory"};
    }
    return error->status;
}

mw_status mw_template_new(const char *source, mw_text bos, mw_text eos, mw_template **made,
                          mw_error *error) {
    try {
        auto chat = std::make_unique<mw_template>();
        // The library would hide the cause of a syntax error.
        jinja::mw_parse_with_limits(jinja::lexer().tokenize(source));
        chat->with_tokens =
            common_chat_templates_init(nullptr, source, std::string(bos.bytes, bos.length),
                                       std::string(eos.bytes, eos.length));
        chat->without_tokens = common_chat_templates_init(nullptr, source);
        chat->usual = usual_reply(*chat);
        *made = chat.release();
        return MW_OK;
    } catch (...) {
        return mw_shim::describe_failure(error);
    }
}

void mw_template_free(mw_template *chat) {
    delete chat;
}

bool mw_templates_are_guessed(void) {
    return false;
}

bool mw_template_thinks(const mw_template *chat) {
    return chat->usual.supports_thinking;
}

mw_reply_start mw_template_start(const mw_template *chat, mw_text prefill) {
    std::string_view text(prefill.bytes, prefill.length), opening = chat->usual.thinking_start_tag;
    if (text.empty())
        return MW_AT_REPLY;
    bool is_open = !opening.empty() && text.substr(0, opening.size()) == opening;
    for (const std::string &closing : chat->usual.thinking_end_tags)
        is_open = is_open && text.find(closing) == std::string_view::npos;
    return is_open ? MW_IN_THOUGHT : MW_IN_CONTENT;
}

mw_status mw_template_render(const mw_template *chat, json_t *variables, mw_render_sink sink,
                             void *user, mw_error *error) {
    try {
        std::vector<std::string> long_numbers;
        common_chat_templates_inputs inputs = mw_shim::inputs_of(*chat, variables, long_numbers);
        for (common_chat_prompt_part &part : render(*chat, inputs).parts) {
            restore(part.text, long_numbers);
            bool is_quoted = part.is_input && !is_role(part.text, inputs);
            if (!sink(user, part.text.data(), part.text.size(), is_quoted))
                throw std::bad_alloc();
        }
        return MW_OK;
    } catch (...) {
        return mw_shim::describe_failure(error);
    }
}
