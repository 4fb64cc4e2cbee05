#include "chat/tool_messages.h"

static void parse_arguments(json_t *function) {
    const char *text = json_string_value(json_object_get(function, "arguments"));
    json_t *parsed = text ? json_loads(*text ? text : "{}", 0, NULL) : NULL;
    if (parsed)
        json_object_set_new(function, "arguments", parsed);
}

json_t *mw_with_plain_calls(json_t *variables) {
    json_t *copy = json_deep_copy(variables), *messages = json_object_get(copy, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        json_t *message = json_array_get(messages, i);
        json_t *calls = json_object_get(message, "tool_calls");
        json_t *content = json_object_get(message, "content");
        if (!json_array_size(calls)) /* templates ask only whether the key is there */
            json_object_del(message, "tool_calls");
        else if (!content || json_is_null(content))
            json_object_set_new(message, "content", json_string(""));
        calls = json_object_get(message, "tool_calls");
        for (size_t call = 0; call < json_array_size(calls); call++)
            parse_arguments(json_object_get(json_array_get(calls, call), "function"));
    }
    return copy;
}
