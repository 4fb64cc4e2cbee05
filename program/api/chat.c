/* A chat's reply as JSON. */
#include "api.h"

enum {
    ID_LENGTH = 9 /* of letters and digits; Mistral's templates take no other */
};

static json_t *call_id(uint64_t number) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char id[ID_LENGTH];
    for (size_t i = 0; i < sizeof id; i++, number /= sizeof digits - 1)
        id[i] = digits[number % (sizeof digits - 1)];
    return json_stringn(id, sizeof id);
}

json_t *api_tool_call(const mw_reply *reply, size_t index, uint64_t salt) {
    const mw_call *own = &reply->calls.at[index];
    json_t *call = json_object(), *function = json_object();
    api_set_text(function, "name", own->tool->name);
    api_set(function, "arguments", api_string(own->arguments.at, own->arguments.count));
    api_set(call, "id", call_id(mw_mix(mw_mix(salt, reply->number), index)));
    api_set_text(call, "type", "function");
    api_set(call, "function", function);
    return call;
}

const char *api_reply_reason(const mw_reply *reply) {
    const char *reason = api_finish_reason(&reply->result);
    return reply->calls.count && !strcmp(reason, "stop") ? "tool_calls" : reason;
}

static void add_thought_and_calls(json_t *object, const mw_reply *reply, uint64_t salt) {
    mw_bytes thought = reply->sorter.thought;
    if (thought.count)
        api_set(object, "reasoning_content", api_string(thought.at, thought.count));
    if (reply->calls.count)
        api_set(object, "tool_calls", json_array());
    for (size_t i = 0; i < reply->calls.count; i++)
        json_array_append_new(api_get(object, "tool_calls"), api_tool_call(reply, i, salt));
}

json_t *api_reply_message(const mw_reply *reply, mw_text content, uint64_t salt) {
    json_t *message = json_pack("{ss}", "role", "assistant");
    bool is_only_calls = reply->calls.count && !content.length;
    api_set(message, "content",
            is_only_calls ? json_null() : api_string(content.bytes, content.length));
    add_thought_and_calls(message, reply, salt);
    return message;
}

json_t *api_reply_answer(const mw_vocab *vocab, const api_call *call, const mw_reply *reply) {
    json_t *answer = api_answer(vocab, call, &reply->result);
    mw_text content = mw_text_of(reply->sorter.content);
    json_object_del(answer, "text_base64");
    api_set_bytes(answer, "text", content.bytes, content.length);
    api_set_text(answer, "finish_reason", api_reply_reason(reply));
    add_thought_and_calls(answer, reply, mw_mix(reply->result.seed, reply->result.prompt_length));
    return answer;
}
