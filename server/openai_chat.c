/* POST /v1/chat/completions */
#include "openai.h"

enum {
    MAX_TOP_LOGPROBS = 20
};

static mw_status join_parts(exchange *x, const json_t *parts, mw_bytes *joined) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        mw_text type = {"", 0}, text = {0};
        MW_TRY(api_get_text(json_array_get(parts, i), "type", &type, &x->error));
        MW_TRY(api_get_text(json_array_get(parts, i), "text", &text, &x->error));
        if (strcmp(type.bytes, "text") != 0 || !text.bytes)
            return mw_fail(&x->error, MW_ERROR_UNSUPPORTED,
                           "messages may hold only text, and a part has the type '%.40s'",
                           type.bytes);
        MW_ALLOCATED((!i || MW_PUSH(joined, '\n')) && MW_APPEND(joined, text.bytes, text.length),
                     &x->error);
    }
    return MW_OK;
}

static mw_status make_plain(exchange *x, json_t *message) {
    const char *role = json_string_value(api_get(message, "role"));
    if (json_array_size(api_get(message, "tool_calls")) || (role && !strcmp(role, "tool")))
        return mw_fail(&x->error, MW_ERROR_UNSUPPORTED,
                       "messages may not hold tool_calls or their results");
    if (role && !strcmp(role, "developer"))
        json_object_set_new(message, "role", json_string("system"));
    const json_t *parts = api_get(message, "content");
    if (!json_is_array(parts))
        return MW_OK;
    mw_bytes joined = {0};
    mw_status status = join_parts(x, parts, &joined);
    json_object_set_new(message, "content", api_string(joined.at, joined.count));
    free(joined.at);
    return status;
}

static mw_status read_messages(exchange *x) {
    const json_t *messages = api_get(x->body, "messages");
    if (!json_array_size(messages))
        return api_wrong_type("messages", "an array of at least one message", &x->error);
    for (size_t i = 0; i < json_array_size(messages); i++)
        MW_TRY(make_plain(x, json_array_get(messages, i)));
    bool continues = true;
    MW_TRY(api_get_bool(x->body, "continue_final_message", &continues, &x->error));
    if (!continues) /* with a prefill of its own, the last message is one like any other */
        exchange_default(x, "prefill", json_string(""));
    return MW_OK;
}

static mw_status read_request(exchange *x) {
    exchange_default(x, "max_tokens", json_incref(api_get(x->body, "max_completion_tokens")));
    MW_TRY(openai_read_sampling(x));
    MW_TRY(read_messages(x));
    bool logprobs = false;
    int64_t top = 0;
    MW_TRY(api_get_bool(x->body, "logprobs", &logprobs, &x->error));
    MW_TRY(api_get_whole(x->body, "top_logprobs", 0, MAX_TOP_LOGPROBS, &top, &x->error));
    if (top && !logprobs)
        return api_wrong_type("top_logprobs", "given with logprobs", &x->error);
    x->logprobs = logprobs ? top : -1;
    exchange_set(x, "logprobs", json_integer(x->logprobs));
    exchange_default(x, "max_tokens", json_integer(INT32_MAX));
    return exchange_add_call(x, MW_COMPLETE);
}

static json_t *make_choice(sample *s, const mw_chunk *chunk, bool last) {
    const exchange *x = s->owner;
    json_t *message = s->began ? json_object() : json_pack("{ss}", "role", "assistant");
    mw_bytes text = {0};
    if (MW_APPEND(&text, s->call->text.at, x->echoes && !s->began ? s->call->text.count : 0) &&
        MW_APPEND(&text, chunk->text, chunk->length))
        json_object_set_new(message, "content", api_string(text.at, text.count));
    free(text.at);
    s->began = true;
    json_t *choice = openai_choice(s, s->index, last);
    json_object_set_new(choice, x->streams ? "delta" : "message", message);
    if (x->logprobs >= 0)
        json_object_set_new(
            choice, "logprobs",
            json_pack("{so}", "content", step_logprobs(s, chunk->steps, chunk->step_count)));
    return choice;
}

static void stream(sample *s, const mw_chunk *chunk) {
    json_t *choice = make_choice(s, chunk ? chunk : &(mw_chunk){.text = ""}, !chunk);
    exchange_send(s->owner, openai_envelope(s->owner, json_pack("[o]", choice), false));
}

static json_t *reply(exchange *x) {
    json_t *choices = json_array();
    for (size_t i = 0; i < x->samples.count; i++) {
        mw_chunk whole = whole_chunk(&x->samples.at[i]);
        json_array_append_new(choices, make_choice(&x->samples.at[i], &whole, true));
    }
    return openai_envelope(x, choices, true);
}

const protocol OPENAI_CHAT = {read_request, reply, stream, openai_end_stream, true};
