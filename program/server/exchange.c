#include "exchange.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

void exchange_init(exchange *x, server *s, int socket) {
    *x = (exchange){.server = s,
                    .socket = socket,
                    .logprobs = -1,
                    .prompt_logprobs = -1,
                    .id = mw_random_seed(),
                    .created = time(NULL),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER};
}

void exchange_release(exchange *x) {
    mw_task_release(&x->task);
    for (size_t i = 0; i < x->sample_count; i++) {
        if (x->samples[i].reply)
            mw_reply_release(x->samples[i].reply);
        free(x->samples[i].reply);
    }
    free(x->samples);
    while (x->calls.count)
        api_call_release(&x->calls.at[--x->calls.count]);
    json_decref(x->fields);
    json_decref(x->notes);
    free(x->calls.at);
    free(x->events.at);
    pthread_cond_destroy(&x->changed);
    pthread_mutex_destroy(&x->lock);
}

void exchange_set(exchange *x, const char *name, json_t *value) {
    api_set(x->fields, name, value ? value : json_null());
}

void exchange_default(exchange *x, const char *name, json_t *value) {
    if (api_get(x->fields, name))
        json_decref(value);
    else
        exchange_set(x, name, value);
}

bool exchange_has_left(exchange *x) {
    char byte;
    if (x->socket < 0)
        return false;
    ssize_t got = recv(x->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

/* ---- Calls ---- */

static bool is_unwanted(void *user) {
    exchange *x = user;
    return mw_scheduler_is_stopping(&x->server->scheduler) || exchange_has_left(x);
}

static mw_status check_fit(exchange *x, const api_call *call) {
    size_t prompt = call->plan->setup.prompt.ids.count, context = x->server->context;
    double wanted = call->settings->max_tokens;
    if (x->must_fit && !call->settings->truncate && (double)prompt + wanted > (double)context)
        return mw_fail(
            error_of(x), MW_ERROR_CONTEXT,
            "max_tokens of %.0f and a prompt of %zu tokens do not fit the context of %zu", wanted,
            prompt, context);
    return MW_OK;
}

/* These come last, since any other field of the request may have set one of the variables. */
static void add_chat_defaults(exchange *x) {
    const json_t *flags = x->server->options.fields;
    if (!api_get(x->fields, "messages") && !json_is_true(api_get(x->fields, "chat")))
        return;
    exchange_default(x, "reasoning_format", json_incref(api_get(flags, "reasoning_format")));
    exchange_default(x, "chat_template_kwargs", json_object());
    json_object_update_missing(api_get(x->fields, "chat_template_kwargs"),
                               api_get(flags, "chat_template_kwargs"));
}

mw_status exchange_read_call(exchange *x, api_call *call) {
    add_chat_defaults(x);
    MW_TRY(api_read_call(x->server->model, x->server->options.project, x->question, x->fields, call,
                         error_of(x)));
    for (size_t i = 0; i < json_array_size(x->notes); i++)
        api_add_note(&call->notes, "%s", json_string_value(json_array_get(x->notes, i)));
    return MW_OK;
}

static mw_asker asker_of(exchange *x) {
    return (mw_asker){
        .since = x->task.arrived, .is_cancelled = is_unwanted, .user = x, .is_typing = true};
}

mw_status exchange_add_call(exchange *x) {
    MW_ALLOCATED(MW_PUSH(&x->calls, (api_call){0}), error_of(x));
    api_call *call = &x->calls.at[x->calls.count - 1];
    MW_TRY(exchange_read_call(x, call));
    size_t samples = x->calls.count * call->samples;
    if (samples > (size_t)x->server->options.queue)
        return mw_fail(error_of(x), MW_ERROR_LIMIT,
                       "the request asks for at least %zu samples, and the queue holds %lld",
                       samples, (long long)x->server->options.queue);
    MW_TRY(api_plan(x->server->model, call, asker_of(x), error_of(x)));
    if (x->protocol->is_chat)
        return api_prepare_replies(x->server->model, call, x->fields, error_of(x));
    return check_fit(x, call);
}

/* An array with an id in it is one prompt. */
static bool holds_prompts(const json_t *prompts) {
    for (size_t i = 0; i < json_array_size(prompts); i++)
        if (json_is_number(json_array_get(prompts, i)))
            return false;
    return json_array_size(prompts) > 0;
}

mw_status exchange_add_prompts(exchange *x) {
    json_t *prompts = api_get(x->fields, "prompt");
    if (!holds_prompts(prompts))
        return exchange_add_call(x);
    if (json_array_size(prompts) > MAX_PROMPTS)
        return mw_fail(error_of(x), MW_ERROR_LIMIT, "prompt may hold at most %d prompts",
                       MAX_PROMPTS);
    mw_status status = MW_OK;
    json_incref(prompts);
    for (size_t i = 0; i < json_array_size(prompts) && status == MW_OK; i++) {
        json_object_set(x->fields, "prompt", json_array_get(prompts, i));
        status = exchange_add_call(x);
    }
    json_decref(prompts);
    return status;
}

/* ---- Samples ---- */

mw_status exchange_check_logprobs(exchange *x, size_t entries) {
    if (entries <= MAX_LOGPROB_ENTRIES)
        return MW_OK;
    return mw_fail(error_of(x), MW_ERROR_LIMIT,
                   "logprobs would have at least %zu entries; the limit is %d", entries,
                   MAX_LOGPROB_ENTRIES);
}

/* Counts the entries for the prompts, and refuses at once a reply that is sure to be too large. */
static mw_status foresee_logprobs(exchange *x) {
    size_t sure = 0;
    for (size_t i = 0; i < x->calls.count; i++) {
        const api_call *call = &x->calls.at[i];
        size_t prompt = call->plan->setup.prompt.ids.count;
        size_t room = x->server->context - MW_MIN(prompt, x->server->context);
        size_t tokens = MW_MIN((size_t)mw_sure_tokens(call->settings), room);
        if (call->settings->prompt_logprobs)
            x->logprob_entries += call->samples * prompt * (size_t)(call->settings->logprobs + 1);
        if (!x->streams)
            sure += call->samples * tokens * (size_t)(x->logprobs + 1);
    }
    return exchange_check_logprobs(x, x->logprob_entries + sure);
}

static bool is_to_run(const sample *s) {
    return !s->reply || s->reply->plan;
}

static mw_status fill_task(exchange *x) {
    for (const sample *s = x->samples; s < x->samples + x->sample_count; s++) {
        if (!s->reply)
            MW_TRY(mw_task_add(&x->task, s->call->plan, s->number, 1));
        else if (s->reply->plan)
            MW_TRY(mw_task_add(&x->task, s->reply->plan, s->reply->sample, 1));
    }
    size_t runs = 0;
    for (sample *s = x->samples; s < x->samples + x->sample_count; s++)
        s->run = is_to_run(s) ? &x->task.samples.at[runs++] : NULL;
    return MW_OK;
}

static mw_status add_sample(exchange *x, const api_call *call, size_t number) {
    sample *s = &x->samples[x->sample_count++];
    *s = (sample){.owner = x, .call = call, .number = number, .indent = -1};
    if (!x->protocol->is_chat)
        return MW_OK;
    MW_ALLOCATED(s->reply = malloc(sizeof *s->reply), error_of(x));
    return mw_reply_begin(s->reply, call->chat, number, asker_of(x), error_of(x));
}

static mw_status make_samples(exchange *x) {
    size_t count = 0;
    MW_TRY(foresee_logprobs(x));
    for (size_t i = 0; i < x->calls.count; i++)
        count += x->calls.at[i].samples;
    MW_ALLOCATED(x->samples = calloc(count + 1, sizeof *x->samples), error_of(x));
    x->sample_count = 0;
    for (size_t i = 0; i < x->calls.count; i++)
        for (size_t number = 0; number < x->calls.at[i].samples; number++)
            MW_TRY(add_sample(x, &x->calls.at[i], number));
    return fill_task(x);
}

mw_status exchange_advance_replies(exchange *x) {
    for (sample *s = x->samples; s < x->samples + x->sample_count; s++) {
        if (!s->run)
            continue;
        MW_TRY(mw_reply_advance(s->reply, mw_job_result(s->run->job), error_of(x)));
        if (x->streams)
            x->protocol->stream(s, NULL);
    }
    mw_task_release(&x->task);
    x->task = (mw_task){.arrived = x->task.arrived};
    return fill_task(x);
}

/* ---- Reading ---- */

static mw_status check_caps(exchange *x, const mw_setting *setting) {
    const json_t *value = api_get(x->fields, setting->name);
    served_range range = range_when_served(setting);
    int64_t unused;
    if (mw_is_number(setting) && (range.low != setting->low || range.high != setting->high))
        return api_get_whole(x->fields, setting->name, range.low, range.high, &unused, error_of(x));
    if (!mw_is_number(setting) &&
        (double)(json_array_size(value) + json_object_size(value)) > range.high)
        return mw_fail(error_of(x), MW_ERROR_LIMIT, "%s may have at most %.0f entries",
                       setting->name, range.high);
    return MW_OK;
}

/* Under its own name, or another server's. */
static bool is_in_request(const exchange *x, const mw_setting *setting) {
    const char *name = setting->name;
    static const char *const others[][2] = {{"max_tokens", "n_predict"},
                                            {"max_tokens", "max_completion_tokens"},
                                            {"repetition_penalty", "repeat_penalty"},
                                            {"penalty_window", "repeat_last_n"},
                                            {"end_tokens", "stop_token_ids"},
                                            {"logprobs", "n_probs"}};
    static const char *const rules[] = {"choices",        "regex",           "json_schema",
                                        "grammar",        "response_format", "structured_outputs",
                                        "guided_choice",  "guided_regex",    "guided_json",
                                        "guided_grammar", "tool_choice"};
    for (size_t i = 0;
         mw_is_among(setting, &(mw_setting_set){MW_LIST_SETTINGS}) && i < MW_COUNT(rules); i++)
        if (api_get(x->fields, rules[i]))
            return true;
    for (size_t i = 0; i < MW_COUNT(others); i++)
        if (!strcmp(name, others[i][0]) && api_get(x->fields, others[i][1]))
            return true;
    return api_get(x->fields, name);
}

/* A default of the server's applies only to the questions that honour it. */
static void add_defaults(exchange *x) {
    const mw_setting *setting;
    for (size_t i = 0; (setting = mw_setting_at(i)); i++) {
        const json_t *given = api_get(x->server->options.fields, setting->name);
        if (given && !is_in_request(x, setting) &&
            mw_is_among(setting, &mw_question_type_of(x->question)->honours))
            exchange_set(x, setting->name, json_deep_copy(given));
    }
}

/* A key's part comes first, so that no salt can stand for another key. It tells nothing of the key,
 * since it goes on to a remote engine. */
static mw_status salt_with_key(exchange *x) {
    mw_text given = {"", 0};
    if (!x->key)
        return MW_OK;
    MW_TRY(api_get_text(x->fields, "cache_salt", &given, error_of(x)));
    char own[24];
    snprintf(own, sizeof own, "%016llx:", (unsigned long long)mw_mix(x->server->salt, x->key));
    json_t *salt = json_pack("s+%", own, given.bytes ? given.bytes : "", given.length);
    MW_ALLOCATED(salt, error_of(x));
    exchange_set(x, "cache_salt", salt);
    return MW_OK;
}

mw_status exchange_read(exchange *x, mw_bytes body) {
    const mw_setting *setting;
    int64_t unused;
    if (!x->protocol->read)
        return MW_OK;
    x->task.arrived = mw_now();
    MW_TRY(api_parse(body.at ? body.at : "", body.count, &x->fields, error_of(x)));
    MW_TRY(api_get_whole(x->fields, "n", 1, MAX_SAMPLES, &unused, error_of(x)));
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        MW_TRY(check_caps(x, setting));
    if (x->protocol->choose)
        MW_TRY(x->protocol->choose(x));
    add_defaults(x);
    MW_TRY(salt_with_key(x));
    if (x->protocol->stream)
        MW_TRY(api_get_bool(x->fields, "stream", &x->streams, error_of(x)));
    MW_TRY(x->protocol->read(x));
    return make_samples(x);
}
