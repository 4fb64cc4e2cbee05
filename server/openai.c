#include "openai.h"

#include <stdio.h>

/* What OpenAI or vLLM would act on, and we cannot. */
static const char NEUTRAL[] =
    "{\"tools\":[[]], \"functions\":[[]], \"tool_choice\":[\"none\",\"auto\"],"
    "\"function_call\":[\"none\",\"auto\"], \"response_format\":[{\"type\":\"text\"}],"
    "\"modalities\":[[\"text\"]], \"audio\":[], \"web_search_options\":[],"
    "\"reasoning_effort\":[\"none\"], \"grammar\":[\"\"], \"json_schema\":[], "
    "\"structured_outputs\":[],"
    "\"use_beam_search\":[false]}";

static mw_status check_range(exchange *x, const char *name, const json_t *value, double low,
                             double high) {
    double number = json_number_value(value);
    if (number < low || number > high)
        return mw_fail(&x->error, MW_ERROR_ARGUMENT, "%s must be between %g and %g, got %g", name,
                       low, high, number);
    return MW_OK;
}

mw_status openai_read_sampling(exchange *x) {
    MW_TRY(exchange_refuse(x, NEUTRAL));
    MW_TRY(check_range(x, "temperature", api_get(x->body, "temperature"), 0, 2));
    MW_TRY(check_range(x, "presence_penalty", api_get(x->body, "presence_penalty"), -2, 2));
    MW_TRY(check_range(x, "frequency_penalty", api_get(x->body, "frequency_penalty"), -2, 2));
    const char *key;
    json_t *bias, *options = api_get(x->body, "stream_options");
    json_object_foreach (api_get(x->body, "logit_bias"), key, bias) {
        MW_TRY(check_range(x, "logit_bias", bias, -100, 100));
    }
    if (options && (!x->streams || !json_is_object(options)))
        return api_wrong_type("stream_options", "an object, and given only with stream", &x->error);
    MW_TRY(api_get_bool(options, "include_usage", &x->with_usage, &x->error));
    MW_TRY(api_get_bool(x->body, "echo", &x->echoes, &x->error));
    x->kept = 1;
    MW_TRY(api_get_whole(x->body, "n", 1, MAX_SAMPLES, &x->kept, &x->error));
    x->must_fit = api_get(x->fields, "max_tokens");
    exchange_default(x, "temperature", json_integer(1));
    exchange_default(x, "penalize_prompt", json_false());
    if (json_number_value(api_get(x->body, "top_k")) == -1) /* vLLM's way to turn it off */
        exchange_set(x, "top_k", NULL);
    return MW_OK;
}

json_t *openai_choice(const sample *s, size_t index, bool last) {
    mw_finish finish = mw_job_result(s->job)->finish;
    json_t *choice = json_pack("{sIsnss?}", "index", (json_int_t)index, "logprobs", "finish_reason",
                               last ? api_finish_reason(finish ? finish : MW_FINISH_LENGTH) : NULL);
    if (last)
        add_search(choice, s);
    return choice;
}

static json_t *usage(const exchange *x) {
    json_int_t prompt = 0, completion = 0;
    for (size_t i = 0; i < x->samples.count; i++) {
        const sample *s = &x->samples.at[i];
        prompt += i % s->call->samples ? 0 : (json_int_t)mw_job_result(s->job)->prompt_length;
        completion += (json_int_t)mw_job_result(s->job)->step_count;
    }
    return json_pack("{sIsIsI}", "prompt_tokens", prompt, "completion_tokens", completion,
                     "total_tokens", prompt + completion);
}

static json_t *model_name(const server *s) {
    return api_string(mw_model_name(s->model), strlen(mw_model_name(s->model)));
}

json_t *openai_envelope(const exchange *x, json_t *choices, bool with_usage) {
    bool chat = x->protocol == &OPENAI_CHAT;
    char id[32];
    snprintf(id, sizeof id, "%scmpl-%014llx", chat ? "chat" : "", (unsigned long long)x->id);
    json_t *reply = json_pack("{sssssIsossso}", "id", id, "object",
                              !chat        ? "text_completion"
                              : x->streams ? "chat.completion.chunk"
                                           : "chat.completion",
                              "created", (json_int_t)x->created, "model", model_name(x->server),
                              "system_fingerprint", "midword-" MW_VERSION, "choices", choices);
    if (with_usage || x->with_usage)
        json_object_set_new(reply, "usage", with_usage ? usage(x) : json_null());
    return reply;
}

void openai_end_stream(exchange *x) {
    if (x->with_usage)
        exchange_send(x, openai_envelope(x, json_array(), true));
    exchange_send(x, NULL);
}

static json_t *list_models(exchange *x) {
    const server *s = x->server;
    return json_pack("{sss[{sosssIsss{sIsI}}]}", "object", "list", "data", "id", model_name(s),
                     "object", "model", "created", (json_int_t)s->started, "owned_by", "midword",
                     "meta", "n_ctx", (json_int_t)s->context, "n_vocab",
                     (json_int_t)mw_vocab_size(s->vocab));
}

const protocol OPENAI_MODELS = {.reply = list_models, .openai = true};
