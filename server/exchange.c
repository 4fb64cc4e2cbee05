/* What all protocols share in reading a request. */
#include "exchange.h"

#include <time.h>

static mw_status check_limits(exchange *x) {
    static const struct {
        const char *name;
        size_t most;
    } lists[] = {{"stop", MAX_STRINGS},
                 {"ban", MAX_STRINGS},
                 {"logit_bias", MAX_BIASES},
                 {"sequence_bias", MAX_BIASES},
                 {"suppress_tokens", MAX_BIASES}};
    for (size_t i = 0; i < MW_COUNT(lists); i++) {
        const json_t *list = api_get(x->body, lists[i].name);
        if (json_array_size(list) + json_object_size(list) > lists[i].most)
            return mw_fail(&x->error, MW_ERROR_LIMIT, "%s may have at most %zu entries",
                           lists[i].name, lists[i].most);
    }
    int64_t unused;
    MW_TRY(api_get_whole(x->body, "n", 1, MAX_SAMPLES, &unused, &x->error));
    MW_TRY(api_get_whole(x->body, "budget", 1, MAX_BUDGET, &unused, &x->error));
    return api_get_whole(x->body, "tail_bytes", 0, MAX_TAIL_BYTES, &unused, &x->error);
}

static mw_status make_samples(exchange *x) {
    for (size_t call = 0; call < x->calls.count; call++)
        for (size_t i = 0; i < x->calls.at[call].samples; i++) {
            sample made = {x, &x->calls.at[call], x->samples.count, .indent = -1};
            MW_ALLOCATED(MW_PUSH(&x->samples, made), &x->error);
        }
    if (x->samples.count > (size_t)x->server->options.queue)
        return mw_fail(&x->error, MW_ERROR_LIMIT,
                       "the request asks for %zu samples, and the queue holds %lld",
                       x->samples.count, (long long)x->server->options.queue);
    return MW_OK;
}

mw_status exchange_read(exchange *x, mw_bytes body) {
    static const char *const from_flags[] = {"fim_placement", "conditioning", "tolerance", "budget",
                                             "bos",           "truncate",     "timeout_ms"};
    if (!x->protocol->read)
        return MW_OK;
    MW_TRY(api_parse(body.at ? body.at : "", body.count, &x->body, &x->error));
    MW_TRY(check_limits(x));
    x->fields = json_copy(x->body);
    MW_ALLOCATED(x->fields, &x->error);
    for (size_t i = 0; i < MW_COUNT(from_flags); i++)
        exchange_default(x, from_flags[i],
                         json_deep_copy(api_get(x->server->options.fields, from_flags[i])));
    if (x->protocol->stream)
        MW_TRY(api_get_bool(x->body, "stream", &x->streams, &x->error));
    x->id = mw_random_seed();
    x->created = time(NULL);
    x->logprobs = -1;
    MW_TRY(x->protocol->read(x));
    return make_samples(x);
}

void exchange_set(exchange *x, const char *name, json_t *value) {
    json_object_set_new(x->fields, name, value ? value : json_null());
}

void exchange_default(exchange *x, const char *name, json_t *value) {
    if (api_get(x->fields, name))
        json_decref(value);
    else
        exchange_set(x, name, value);
}

static size_t count_tokens(const exchange *x, const api_call *call) {
    mw_token *ids;
    size_t count;
    unsigned flags = mw_settings_get(call->settings, "parse_special") ? MW_PARSE_SPECIAL : 0;
    mw_tokenize(x->server->vocab, call->text.at, call->text.count, flags, &ids, &count, NULL);
    mw_free(ids);
    return call->ids.count + count;
}

/* A huge prompt is refused here, where tokenizing it holds up nobody else. */
static mw_status check_length(exchange *x, const api_call *call) {
    size_t context = x->server->context;
    if (call->ids.count + call->text.count / 8 <= context ||
        mw_settings_get(call->settings, "truncate"))
        return MW_OK;
    size_t count = count_tokens(x, call);
    if (count > context)
        return mw_fail(
            &x->error, MW_ERROR_CONTEXT,
            "the prompt has %zu tokens, but the context holds %zu; shorten it, or turn on truncate",
            count, context);
    return MW_OK;
}

mw_status exchange_add_call(exchange *x, mw_question question) {
    MW_ALLOCATED(MW_PUSH(&x->calls, (api_call){0}), &x->error);
    api_call *call = &x->calls.at[x->calls.count - 1];
    MW_TRY(api_read_call(x->server->model, question, x->fields, call, &x->error));
    return check_length(x, call);
}

mw_status exchange_add_prompts(exchange *x) {
    const json_t *prompts = api_get(x->body, "prompt"), *first = json_array_get(prompts, 0);
    if (!first || json_is_number(first))
        return exchange_add_call(x, MW_COMPLETE);
    if (json_array_size(prompts) > MAX_PROMPTS)
        return mw_fail(&x->error, MW_ERROR_LIMIT, "prompt may hold at most %d prompts",
                       MAX_PROMPTS);
    for (size_t i = 0; i < json_array_size(prompts); i++) {
        json_object_set(x->fields, "prompt", json_array_get(prompts, i));
        MW_TRY(exchange_add_call(x, MW_COMPLETE));
    }
    return MW_OK;
}

static bool is_among(const json_t *value, const json_t *choices) {
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        if (json_is_number(value) && json_is_number(choice)
                ? json_number_value(value) == json_number_value(choice)
                : json_equal(value, choice))
            return true;
    }
    return false;
}

mw_status exchange_refuse(exchange *x, const char *neutral) {
    json_t *choices, *table = json_loads(neutral, 0, NULL);
    const char *name;
    MW_ALLOCATED(table, &x->error);
    mw_status status = MW_OK;
    json_object_foreach (table, name, choices) {
        if (api_get(x->body, name) && !is_among(api_get(x->body, name), choices))
            status = mw_fail(&x->error, MW_ERROR_UNSUPPORTED, "%s is not supported by this server",
                             name);
    }
    json_decref(table);
    return status;
}

unsigned exchange_status(const exchange *x) {
    if (x->status)
        return x->status;
    switch (x->error.status) {
    case MW_ERROR_ARGUMENT:
    case MW_ERROR_CONTEXT:
    case MW_ERROR_LIMIT:
    case MW_ERROR_DEAD_END:
    case MW_ERROR_UNSUPPORTED:
        return 400;
    case MW_ERROR_NETWORK:
        return 502;
    case MW_ERROR_CANCELLED:
        return 503;
    case MW_ERROR_DEADLINE:
        return 504;
    default:
        return 500;
    }
}

static const char *error_type(unsigned status) {
    return status == 401   ? "authentication_error"
           : status == 403 ? "permission_error"
           : status == 404 ? "not_found_error"
           : status == 503 ? "unavailable_error"
           : status >= 500 ? "server_error"
                           : "invalid_request_error";
}

json_t *exchange_error(const exchange *x) {
    const char *message = x->error.message;
    unsigned status = exchange_status(x);
    bool too_long = x->error.status == MW_ERROR_CONTEXT;
    json_t *error = json_pack("{sosssi}", "message", api_string(message, strlen(message)), "type",
                              error_type(status), "code", status);
    if (x->protocol && x->protocol->openai) {
        /* A message about a field starts with its name. */
        size_t word = strcspn(message, " :");
        json_t *name = api_string(message, word);
        json_object_update_new(
            error,
            json_pack("{sO?ss?}", "param",
                      json_object_get(x->body, json_string_value(name)) ? name : NULL, "code",
                      too_long        ? "context_length_exceeded"
                      : status == 401 ? "invalid_api_key"
                                      : NULL));
        json_decref(name);
    } else if (too_long) {
        size_t count = 0;
        for (size_t i = 0; i < x->calls.count; i++) {
            size_t own = count_tokens(x, &x->calls.at[i]);
            count = MW_MAX(count, own);
        }
        json_object_update_new(error, json_pack("{sssIsI}", "type", "exceed_context_size_error",
                                                "n_prompt_tokens", (json_int_t)count, "n_ctx",
                                                (json_int_t)x->server->context));
    }
    return json_pack("{so}", "error", error);
}

void exchange_release(exchange *x) {
    for (size_t i = 0; i < x->samples.count; i++)
        mw_job_free(x->samples.at[i].job);
    for (size_t i = 0; i < x->calls.count; i++)
        api_call_release(&x->calls.at[i]);
    json_decref(x->body);
    json_decref(x->fields);
    free(x->calls.at);
    free(x->samples.at);
    free(x->events.at);
}
