#include "chat/messages.h"

#include "text/encode.h"
#include "text/utf8.h"

enum {
    MAX_MESSAGES = 4096
};

/* An assistant's refusal is text too. */
static mw_status join_parts(const json_t *parts, mw_bytes *joined, mw_error *error) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *type = json_string_value(json_object_get(part, "type"));
        const json_t *text = type ? json_object_get(part, type) : NULL;
        if (!json_is_string(text) || !mw_is_listed("text refusal", type))
            return mw_fail(error, MW_ERROR_UNSUPPORTED,
                           "messages may hold only text, and a part has the type '%.40s'",
                           type ? type : "");
        MW_ALLOCATED((!i || MW_PUSH(joined, '\n')) &&
                         MW_APPEND(joined, json_string_value(text), json_string_length(text)),
                     error);
    }
    return MW_OK;
}

mw_status mw_join_content(json_t *message, mw_error *error) {
    json_t *content = json_object_get(message, "content");
    json_t *refusal = json_object_get(message, "refusal");
    bool is_missing = !content || json_is_null(content);
    if (is_missing && json_is_string(refusal))
        json_object_set(message, "content", refusal);
    else if (is_missing && (json_array_size(json_object_get(message, "tool_calls")) ||
                            json_is_string(json_object_get(message, "reasoning_content"))))
        json_object_set_new(message, "content", json_string(""));
    if (!json_is_array(content))
        return MW_OK;
    mw_bytes joined = {0};
    mw_status status = join_parts(content, &joined, error);
    mw_text text = mw_text_of(joined);
    json_object_set_new(message, "content", json_stringn_nocheck(text.bytes, text.length));
    free(joined.at);
    return status;
}

/* Clients send null for what they lack, which the chat library takes for a mistake. */
static void drop_nulls(json_t *object) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value) {
        if (json_is_null(value))
            json_object_del(object, key);
    }
}

/* Of a tool, or of a call. */
static json_t *complete_function(json_t *holder) {
    drop_nulls(holder);
    json_t *function = json_object_get(holder, "function");
    if (function && !json_object_get(holder, "type"))
        json_object_set_new(holder, "type", json_string("function"));
    drop_nulls(function);
    return function;
}

/* The library parses arguments itself, but an escape could hide a marker's name until then. */
static void complete_call(json_t *call) {
    json_t *function = complete_function(call), *given = json_object_get(function, "arguments");
    const char *text = json_string_value(given);
    if (!given || (text && !*text))
        json_object_set_new(function, "arguments", json_string("{}"));
    json_t *parsed =
        text && (strstr(text, "\\u") || strstr(text, "\\/")) ? json_loads(text, 0, NULL) : NULL;
    if (parsed)
        json_object_set_new(function, "arguments", parsed);
}

static mw_status complete_message(json_t *message, size_t index, size_t *bytes, mw_error *error) {
    drop_nulls(message);
    MW_TRY(mw_join_content(message, error));
    const char *role = json_string_value(json_object_get(message, "role"));
    const json_t *content = json_object_get(message, "content");
    const char *text = json_string_value(content);
    if (!role || !*role || strlen(role) > 32 || role[strspn(role, "abcdefghijklmnopqrstuvwxyz_")])
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "message %zu needs a role such as system, user or assistant", index);
    if (!text || mw_utf8_valid(text, strlen(text)) != json_string_length(content))
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "message %zu needs a content of UTF-8 text without zero bytes", index);
    *bytes += strlen(text);
    const json_t *calls = json_object_get(message, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls); i++)
        complete_call(json_array_get(calls, i));
    return MW_OK;
}

mw_status mw_complete_messages(json_t *variables, mw_error *error) {
    const json_t *messages = json_object_get(variables, "messages");
    const json_t *tools = json_object_get(variables, "tools");
    size_t count = json_array_size(messages), bytes = 0;
    if (count < 1 || count > MAX_MESSAGES)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a chat needs 1 to %d messages, got %zu",
                       MAX_MESSAGES, count);
    for (size_t i = 0; i < count; i++)
        MW_TRY(complete_message(json_array_get(messages, i), i, &bytes, error));
    for (size_t i = 0; i < json_array_size(tools); i++)
        complete_function(json_array_get(tools, i));
    return mw_check_text("", bytes, "the chat", error);
}
