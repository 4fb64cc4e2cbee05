/* POST /v1/chat/completions and POST /apply-template */
#include "openai.h"

#include "text/characters.h"
#include "text/utf8.h"

enum {
    MAX_TOP_LOGPROBS = 20
};

/* ---- The request ---- */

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
    if (json_array_size(api_get(x->fields, "documents")))
        set_variable(x, "documents", api_get(x->fields, "documents"));
}

static mw_status read_request(exchange *x) {
    read_variables(x);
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
    return exchange_add_call(x);
}

/* ---- The answer ---- */

static json_t *make_choice(sample *s, const char *name, json_t *message, size_t steps) {
    const exchange *x = s->owner;
    const mw_reply *reply = s->reply;
    json_t *choice = openai_choice(s, reply->number, !reply->plan);
    api_set(choice, name, message);
    if (x->logprobs >= 0)
        api_set(choice, "logprobs",
                json_pack("{so}", "content",
                          step_logprobs(s, reply->steps.at + s->streamed.steps,
                                        steps - s->streamed.steps)));
    s->streamed.steps = steps;
    return choice;
}

/* False if memory is short. */
static bool with_echo(const sample *s, mw_text text, mw_bytes *joined) {
    mw_bytes prefill = s->call->chat->prompt.prefill;
    return MW_APPEND(joined, prefill.at, s->owner->echoes && !s->began ? prefill.count : 0) &&
           MW_APPEND(joined, text.bytes, text.length);
}

/* Its whole characters past `*streamed`, which then counts them too. */
static mw_text take_new(mw_bytes all, size_t *streamed) {
    mw_text text = mw_part(mw_text_of(all), *streamed, all.count);
    text.length -= mw_utf8_unfinished(text.bytes, text.length);
    *streamed += text.length;
    return text;
}

static void add_new_calls(sample *s, json_t *delta) {
    streamed_reply *streamed = &s->streamed;
    json_t *calls = json_array();
    for (size_t i = MW_MAX(streamed->calls, 1) - 1; i < s->reply->calls.count; i++) {
        bool is_new = i == streamed->calls;
        if (is_new) {
            streamed->calls++;
            streamed->arguments = 0;
        }
        mw_text arguments = take_new(s->reply->calls.at[i].arguments, &streamed->arguments);
        if (!is_new && !arguments.length)
            continue;
        json_t *call =
            is_new ? api_tool_call(s->reply, i, s->owner->id) : json_pack("{s{}}", "function");
        api_set_count(call, "index", i);
        api_set(api_get(call, "function"), "arguments",
                api_string(arguments.bytes, arguments.length));
        json_array_append_new(calls, call);
    }
    if (json_array_size(calls))
        json_object_set(delta, "tool_calls", calls);
    json_decref(calls);
}

static json_t *new_delta(sample *s) {
    json_t *delta = s->began ? json_object() : json_pack("{ss}", "role", "assistant");
    mw_text thought = take_new(s->reply->sorter.thought, &s->streamed.thought);
    mw_bytes content = {0};
    if (with_echo(s, take_new(s->reply->sorter.content, &s->streamed.content), &content) &&
        (content.count || (!thought.length && !s->reply->calls.count)))
        api_set(delta, "content", api_string(content.at, content.count));
    free(content.at);
    if (thought.length)
        api_set(delta, "reasoning_content", api_string(thought.bytes, thought.length));
    add_new_calls(s, delta);
    return delta;
}

/* The reply has taken the chunk, and has sorted it. */
static void stream(sample *s, const mw_chunk *chunk) {
    (void)chunk;
    json_t *delta = new_delta(s);
    size_t steps = MW_MAX(mw_reply_sure_steps(s->reply), s->streamed.steps);
    bool says_nothing = !json_object_size(delta) || (json_object_size(delta) == 1 &&
                                                     api_is_text(api_get(delta, "content"), ""));
    if (says_nothing && s->reply->plan && (s->owner->logprobs < 0 || steps == s->streamed.steps)) {
        json_decref(delta);
        return;
    }
    s->began = true;
    json_t *choice = make_choice(s, "delta", delta, steps);
    send_event(s->owner, openai_envelope(s->owner, json_pack("[o]", choice), false));
}

static json_t *whole_choice(sample *s) {
    mw_bytes content = {0};
    json_t *message = with_echo(s, mw_text_of(s->reply->sorter.content), &content)
                          ? api_reply_message(s->reply, mw_text_of(content), s->owner->id)
                          : NULL;
    free(content.at);
    return make_choice(s, "message", message, s->reply->steps.count);
}

static json_t *reply(exchange *x) {
    json_t *choices = json_array();
    for (size_t i = 0; i < x->sample_count; i++)
        json_array_append_new(choices, whole_choice(&x->samples[i]));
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
        mw_bytes text = call.chat->prompt.rendered;
        reply = json_pack("{so}", "prompt", api_string(text.at, text.count));
        if (call.notes)
            json_object_set(reply, "notes", call.notes);
    }
    api_call_release(&call);
    return reply;
}

const protocol OPENAI_CHAT = {.read = read_request,
                              .reply = reply,
                              .stream = stream,
                              .end_stream = openai_end_stream,
                              .openai = true,
                              .is_chat = true};
const protocol APPLY_TEMPLATE = {.read = read_for_template, .reply = apply_template};
