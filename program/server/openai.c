#include "openai.h"

#include <stdio.h>

#include "foreign.h"

static mw_status check_range(exchange *x, const char *name, const json_t *value, double low,
                             double high) {
    double number = json_number_value(value);
    if (number < low || number > high)
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT, "%s must be between %g and %g, got %g", name,
                       low, high, number);
    return MW_OK;
}

mw_status openai_read_sampling(exchange *x) {
    MW_TRY(read_foreign_fields(x));
    MW_TRY(check_range(x, "temperature", api_get(x->fields, "temperature"), 0, 2));
    MW_TRY(check_range(x, "presence_penalty", api_get(x->fields, "presence_penalty"), -2, 2));
    MW_TRY(check_range(x, "frequency_penalty", api_get(x->fields, "frequency_penalty"), -2, 2));
    const char *key;
    json_t *bias, *options = api_get(x->fields, "stream_options");
    json_object_foreach (api_get(x->fields, "logit_bias"), key, bias) {
        MW_TRY(check_range(x, "logit_bias", bias, -100, 100));
    }
    if (options && (!x->streams || !json_is_object(options)))
        return api_wrong_type("stream_options", "an object, and given only with stream",
                              error_of(x));
    MW_TRY(api_get_bool(options, "include_usage", &x->with_usage, error_of(x)));
    MW_TRY(api_get_bool(x->fields, "echo", &x->echoes, error_of(x)));
    x->kept = 1;
    MW_TRY(api_get_whole(x->fields, "n", 1, MAX_SAMPLES, &x->kept, error_of(x)));
    const json_t *most = api_get(x->fields, "max_tokens");
    x->must_fit = most && json_number_value(most) != INT32_MAX;
    exchange_default(x, "temperature", json_integer(1));
    exchange_default(x, "penalize_prompt", json_false());
    return read_samplers(x);
}

json_t *openai_choice(const sample *s, size_t index, bool last) {
    const char *reason = s->reply ? api_reply_reason(s->reply) : api_finish_reason(result_of(s));
    if (s->limit)
        reason = "length";
    json_t *choice = json_object();
    api_set_count(choice, "index", index);
    api_set(choice, "logprobs", json_null());
    api_set_text(choice, "finish_reason", last ? reason : NULL);
    if (last)
        add_own_fields(choice, s);
    return choice;
}

static json_t *usage(const exchange *x) {
    size_t prompt = 0, cached = 0, completion = 0;
    for (const sample *s = x->samples; s < x->samples + x->sample_count; s++) {
        const mw_result *result = result_of(s);
        if (s == x->samples || s->call != s[-1].call) {
            prompt += result->prompt_length;
            cached +=
                result->prompt_length - MW_MIN(result->first_byte.tokens, result->prompt_length);
        }
        completion += result->step_count;
    }
    json_t *counts = json_object();
    api_set_count(counts, "prompt_tokens", prompt);
    api_set_count(counts, "completion_tokens", completion);
    api_set_count(counts, "total_tokens", prompt + completion);
    api_set(counts, "prompt_tokens_details",
            json_pack("{sI}", "cached_tokens", (json_int_t)cached));
    return counts;
}

json_t *openai_envelope(const exchange *x, json_t *choices, bool with_usage) {
    bool chat = x->protocol->is_chat;
    char id[32];
    snprintf(id, sizeof id, "%scmpl-%014llx", chat ? "chat" : "", (unsigned long long)x->id);
    const char *chat_object = x->streams ? "chat.completion.chunk" : "chat.completion";
    json_t *reply = json_object();
    api_set_text(reply, "id", id);
    api_set_text(reply, "object", chat ? chat_object : "text_completion");
    api_set_count(reply, "created", (uint64_t)x->created);
    api_set_text(reply, "model", mw_model_name(x->server->model));
    api_set_text(reply, "system_fingerprint", "midword-" MW_VERSION);
    api_set(reply, "choices", choices);
    if (with_usage || x->with_usage)
        api_set(reply, "usage", with_usage ? usage(x) : json_null());
    return reply;
}

void openai_end_stream(exchange *x) {
    if (x->with_usage)
        send_event(x, openai_envelope(x, json_array(), true));
    send_event(x, NULL);
}

/* A request's `model` may be anything, so any name describes the one that is served. */
static json_t *describe_model(exchange *x) {
    const server *s = x->server;
    json_t *model = json_object(), *meta = json_object();
    api_set_text(model, "id", mw_model_name(s->model));
    api_set_text(model, "object", "model");
    api_set_count(model, "created", (uint64_t)s->started);
    api_set_text(model, "owned_by", "midword");
    api_set_count(meta, "n_ctx", s->context);
    api_set_count(meta, "n_vocab", mw_vocab_size(s->vocab));
    api_set(model, "meta", meta);
    return model;
}

static json_t *list_models(exchange *x) {
    return json_pack("{sss[o]}", "object", "list", "data", describe_model(x));
}

const protocol OPENAI_MODELS = {.reply = list_models, .openai = true};
const protocol OPENAI_MODEL = {.reply = describe_model, .openai = true};
