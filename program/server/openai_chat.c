/* POST /v1/chat/completions and POST /apply-template */
#include "openai.h"

#include "tools.h"

enum {
    MAX_TOP_LOGPROBS = 20
};

static mw_status join_parts(exchange *x, const json_t *parts, mw_bytes *joined) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        mw_text type = {"", 0}, text = {0};
        MW_TRY(api_get_text(json_array_get(parts, i), "type", &type, error_of(x)));
        MW_TRY(api_get_text(json_array_get(parts, i), "text", &text, error_of(x)));
        if (strcmp(type.bytes, "text") != 0 || !text.bytes)
            return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED,
                           "messages may hold only text, and a part has the type '%.40s'",
                           type.bytes);
        MW_ALLOCATED((!i || MW_PUSH(joined, '\n')) && MW_APPEND(joined, text.bytes, text.length),
                     error_of(x));
    }
    return MW_OK;
}

static mw_status make_plain(exchange *x, json_t *message) {
    const char *role = json_string_value(api_get(message, "role"));
    const char *source = mw_model_chat_template(x->server->model);
    if (role && !strcmp(role, "developer") && !(source && strstr(source, "developer")))
        api_set(message, "role", json_string("system"));
    const json_t *parts = api_get(message, "content");
    if (!json_is_array(parts))
        return MW_OK;
    mw_bytes joined = {0};
    mw_status status = join_parts(x, parts, &joined);
    api_set(message, "content", api_string(joined.at, joined.count));
    free(joined.at);
    return status;
}

static void set_variable(exchange *x, const char *name, json_t *value) {
    exchange_default(x, "chat_template_kwargs", json_object());
    json_t *variables = api_get(x->fields, "chat_template_kwargs");
    if (!json_object_get(variables, name))
        json_object_set(variables, name, value);
}

static mw_status read_messages(exchange *x) {
    const json_t *messages = api_get(x->fields, "messages");
    if (!json_array_size(messages))
        return api_wrong_type("messages", "an array of at least one message", error_of(x));
    for (size_t i = 0; i < json_array_size(messages); i++)
        MW_TRY(make_plain(x, json_array_get(messages, i)));
    bool continues = true, generates = true, adds_bos = false;
    MW_TRY(api_get_bool(x->fields, "continue_final_message", &continues, error_of(x)));
    MW_TRY(api_get_bool(x->fields, "add_generation_prompt", &generates, error_of(x)));
    MW_TRY(api_get_bool(x->fields, "add_special_tokens", &adds_bos, error_of(x)));
    if (!continues) /* with a prefill of its own, the last message is one like any other */
        exchange_default(x, "prefill", json_string(""));
    if (!generates)
        set_variable(x, "add_generation_prompt", json_false());
    if (adds_bos && mw_vocab_adds_bos(x->server->vocab))
        exchange_default(x, "bos", json_true());
    return MW_OK;
}

/* Fields that are the template's affair. */
static void read_variables(exchange *x) {
    const char *source = mw_model_chat_template(x->server->model);
    json_t *effort = api_get(x->fields, "reasoning_effort");
    bool none = api_is_text(effort, "none");
    if (none && source && strstr(source, "enable_thinking"))
        set_variable(x, "enable_thinking", json_false());
    if (effort && source && strstr(source, "reasoning_effort")) {
        set_variable(x, "reasoning_effort", effort);
        exchange_set(x, "reasoning_effort", NULL);
    }
    if (json_array_size(api_get(x->fields, "tools")))
        set_variable(x, "tools", api_get(x->fields, "tools"));
    if (json_array_size(api_get(x->fields, "documents")))
        set_variable(x, "documents", api_get(x->fields, "documents"));
}

static mw_status read_request(exchange *x) {
    read_variables(x);
    MW_TRY(read_tools(x));
    MW_TRY(openai_read_sampling(x));
    MW_TRY(read_messages(x));
    bool logprobs = false;
    int64_t top = 0;
    if (json_is_integer(api_get(x->fields, "logprobs"))) /* as --set gives it */
        MW_TRY(
            api_get_whole(x->fields, "logprobs", -1, MAX_TOP_LOGPROBS, &x->logprobs, error_of(x)));
    else
        MW_TRY(api_get_bool(x->fields, "logprobs", &logprobs, error_of(x)));
    logprobs |= x->logprobs >= 0;
    MW_TRY(api_get_whole(x->fields, "top_logprobs", 0, MAX_TOP_LOGPROBS, &top, error_of(x)));
    if (top && !logprobs)
        return api_wrong_type("top_logprobs", "given with logprobs", error_of(x));
    if (logprobs)
        x->logprobs = MW_MAX(x->logprobs, top);
    exchange_set(x, "logprobs", json_integer(MW_MAX(x->logprobs, x->prompt_logprobs)));
    exchange_default(x, "max_tokens", json_integer(INT32_MAX));
    return add_first_stage(x);
}

static bool go_on(exchange *x) {
    return has_next_stage(x->samples) && add_next_stage(x) == MW_OK;
}

static json_t *make_choice(sample *s, const mw_chunk *chunk, bool last) {
    const exchange *x = s->owner;
    json_t *message = s->began || (x->streams && x->tools.said.count)
                          ? json_object()
                          : json_pack("{ss}", "role", "assistant");
    const mw_bytes *prefill = &s->call->prefill;
    mw_bytes text = {0};
    if (MW_APPEND(&text, prefill->at, x->echoes && !s->began ? prefill->count : 0) &&
        MW_APPEND(&text, chunk->text, x->tools.stage == TOOL_NAME ? 0 : chunk->length))
        api_set(message, "content", api_string(text.at, text.count));
    free(text.at);
    if (x->tools.called)
        make_tool_call(s, message, !s->began);
    s->began = true;
    json_t *choice = openai_choice(s, s->run->index, last);
    api_set(choice, x->streams ? "delta" : "message", message);
    if (x->logprobs >= 0)
        api_set(choice, "logprobs",
                json_pack("{so}", "content", step_logprobs(s, chunk->steps, chunk->step_count)));
    return choice;
}

static void stream(sample *s, const mw_chunk *chunk) {
    if (chunk ? s->owner->tools.stage == TOOL_NAME : has_next_stage(s))
        return;
    json_t *choice = make_choice(s, chunk ? chunk : &(mw_chunk){.text = ""}, !chunk);
    send_event(s->owner, openai_envelope(s->owner, json_pack("[o]", choice), false));
}

static void end_stream(exchange *x) {
    if (!has_next_stage(x->samples))
        openai_end_stream(x);
}

static json_t *reply(exchange *x) {
    json_t *choices = json_array();
    for (size_t i = 0; i < sample_count(x); i++) {
        mw_chunk whole = whole_chunk(&x->samples[i]);
        json_array_append_new(choices, make_choice(&x->samples[i], &whole, true));
    }
    json_t *whole = openai_envelope(x, choices, true);
    json_t *of_prompt = json_object_get(json_array_get(choices, 0), "prompt_logprobs");
    if (of_prompt) /* where vLLM puts it in a chat */
        json_object_set(whole, "prompt_logprobs", of_prompt);
    return whole;
}

static mw_status read_for_template(exchange *x) {
    read_variables(x);
    return read_messages(x);
}

static json_t *apply_template(exchange *x) {
    api_call call;
    json_t *reply = NULL;
    if (exchange_read_call(x, &call) == MW_OK) {
        reply = json_pack("{so}", "prompt", api_string(call.chat_text.at, call.chat_text.count));
        if (call.notes)
            json_object_set(reply, "notes", call.notes);
    }
    api_call_release(&call);
    return reply;
}

const protocol OPENAI_CHAT = {.read = read_request,
                              .go_on = go_on,
                              .reply = reply,
                              .stream = stream,
                              .end_stream = end_stream,
                              .openai = true,
                              .is_chat = true};
const protocol APPLY_TEMPLATE = {.read = read_for_template, .reply = apply_template};
