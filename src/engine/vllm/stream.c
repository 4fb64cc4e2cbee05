/* The tokens after the cover, which vLLM samples and streams itself. */
#include "engine/vllm/parts.h"

#include "base/limits.h"

enum {
    MAX_RESTARTS = 8
};

/* ---- Settings ---- */

static bool has_penalties(const mw_settings *s) {
    return s->presence_penalty || s->frequency_penalty;
}

static const char *unhonoured_bias(const mw_settings *settings) {
    for (size_t i = 0; i < settings->biases.count; i++) {
        mw_bias bias = settings->biases.at[i];
        if (isfinite(bias.value) && fabs(bias.value) > 100)
            return "logit_bias beyond 100";
    }
    return NULL;
}

/* What a completion may have, in the cases below. Any other setting is refused. */
/* clang-format off */
static const mw_setting_set HONOURS = {
    .conditioning = 1, .tolerance = 1, .budget = 1, .tail_bytes = 1, .bos = 1, .parse_special = 1,
    .truncate = 1, .timeout_ms = 1, .cache_rows = 1, .choices = 1, .regex = 1, .json_schema = 1,
    .grammar = 1, .exact_rules = 1, .match = 1, .xtc_threshold = 1, .dry_base = 1,
    .dry_allowed_length = 1, .dry_penalty_last_n = 1, .dry_sequence_breakers = 1,
    .fim_placement = 1, .block = 1, .repeats = 1, .window = 1, .draft = 1, .ahead = 1, .logit_bias = 1, .suppress_tokens = 1,
    .presence_penalty = 1, .frequency_penalty = 1, .penalty_window = 1, .penalize_prompt = 1,
    .temperature = 1, .top_k = 1, .top_p = 1, .min_p = 1, .typical_p = 1, .epsilon_cutoff = 1,
    .eta_cutoff = 1, .temperature_last = 1, .float64 = 1, .seed = 1, .max_tokens = 1,
    .min_tokens = 1, .stop = 1, .end_tokens = 1, .ignore_eos = 1, .min_confidence = 1,
    .logprobs = 1, .prompt_logprobs = 1, .cache_salt = 1};
/* clang-format on */

/* vLLM applies temperature, min-p, top-k and top-p in that order, and never shows its logits. */
static const char *unhonoured(const mw_vllm *vllm, const mw_settings *s) {
    const mw_setting *unlisted = mw_first_unhonoured(s, &HONOURS, MW_LISTS);
    if (unlisted)
        return unlisted->name;
    bool samples = !mw_takes_best(s);
    const struct {
        bool holds;
        const char *name;
    } cases[] = {
        {!vllm->biases && samples && s->min_p > 0, "min_p under speculative decoding"},
        {!vllm->biases && s->biases.count, "logit_bias under speculative decoding"},
        {!vllm->biases && has_penalties(s), "penalties under speculative decoding"},
        {samples && s->typical_p < 1, "typical_p"},
        {samples && s->epsilon_cutoff > 0, "epsilon_cutoff"},
        {samples && s->eta_cutoff > 0, "eta_cutoff"},
        {samples && s->float64, "float64"},
        {samples && s->temperature < 0.01, "a temperature under 0.01"},
        {samples && s->top_p < 1 && s->min_p > 0, "top_p together with min_p"},
        {samples && s->top_p < 1 && s->temperature_last && s->temperature != 1,
         "top_p together with temperature_last"},
        {has_penalties(s) && s->penalty_window, "penalty_window"},
        {s->presence_penalty && s->grammar.at, "presence_penalty under a rule on the text"},
        {s->prompt_logprobs && s->logprobs > 1, "prompt_logprobs with more than one alternative"},
        {mw_wants_weights(s) && vllm->processed,
         "logprobs or min_confidence without --logprobs-mode raw_logprobs"}};
    for (size_t i = 0; i < MW_COUNT(cases); i++)
        if (cases[i].holds)
            return cases[i].name;
    return unhonoured_bias(s);
}

mw_status mw_vllm_accepts(void *vllm, mw_question question, const mw_settings *settings,
                          mw_error *error) {
    /* A choice is drawn here, from weights, so vLLM's sampler has no part in it. */
    bool writes =
        (question == MW_COMPLETE && !settings->choices.ends.count) || question == MW_INLINE;
    const char *name = writes ? unhonoured(vllm, settings) : NULL;
    if (question == MW_SUGGEST && !((mw_vllm *)vllm)->rows)
        name = "suggest unless it is started with --max-logprobs -1";
    return name ? mw_fail(error, MW_ERROR_UNSUPPORTED, "vLLM cannot honour %s", name) : MW_OK;
}

/* ---- Starting ---- */

static void add_sampling(json_t *request, const mw_settings *s) {
    if (mw_takes_best(s)) {
        json_object_set_new(request, "temperature", json_integer(0));
        return;
    }
    double min_p = s->temperature_last ? pow(s->min_p, 1 / s->temperature) : s->min_p;
    json_object_update_new(request, json_pack("{sfsisfsf}", "temperature", s->temperature, "top_k",
                                              (int)s->top_k, "top_p", s->top_p, "min_p", min_p));
}

/* vLLM penalizes only what it wrote itself, so earlier tokens get theirs as a bias. */
static void add_penalties(json_t *request, const mw_query *query, mw_vllm_stream *stream) {
    const mw_settings *s = query->settings;
    json_object_update_new(request, json_pack("{sfsf}", "presence_penalty", s->presence_penalty,
                                              "frequency_penalty", s->frequency_penalty));
    if (!has_penalties(s))
        return;
    size_t first = s->penalize_prompt ? 0 : query->length - query->generated;
    for (size_t i = first; i < query->length; i++) {
        char key[16];
        snprintf(key, sizeof key, "%d", query->path[i]);
        bool seen = json_object_get(stream->penalized, key);
        mw_vllm_add_bias(request, query->path[i],
                         -s->frequency_penalty - (seen ? 0 : s->presence_penalty));
        json_object_set_new(stream->penalized, key, json_null());
    }
}

static void add_ends(const mw_vllm *vllm, json_t *request, const mw_query *query) {
    const mw_settings *s = query->settings;
    json_t *ends = mw_vllm_ids(vllm->vocab->ends.at, vllm->vocab->ends.count);
    for (size_t i = 0; i < s->end_tokens.count; i++)
        json_array_append_new(ends, json_integer(s->end_tokens.at[i]));
    double least =
        fmin(fmax(s->min_tokens - (double)query->generated, 0), (double)query->remaining);
    if (s->ignore_eos && !least)
        json_array_clear(ends);
    json_object_update_new(request,
                           json_pack("{sosi}", "stop_token_ids", ends, "min_tokens", (int)least));
}

static mw_status start(mw_vllm *vllm, const mw_query *query, mw_vllm_stream *stream,
                       mw_error *error) {
    const mw_settings *s = query->settings;
    if (s->grammar.at && query->generated) /* it would start the grammar again */
        return mw_fail(error, MW_ERROR_NETWORK, "vLLM's stream was cut short under a grammar");
    json_t *request = mw_vllm_query_request(vllm, query);
    if (s->grammar.at)
        json_object_set_new(request, "structured_outputs",
                            json_pack("{ss%}", "grammar", s->grammar.at, s->grammar.count));
    bool weighs = mw_wants_weights(s);
    stream->penalized = json_object();
    json_object_update_new(
        request,
        json_pack("{sbsIsIso}", "stream", true, "max_tokens", (json_int_t)query->remaining, "seed",
                  (json_int_t)(mw_mix(query->seed, query->length) >> 1), "logprobs",
                  weighs ? json_integer((json_int_t)fmax(s->logprobs, 0)) : json_null()));
    add_sampling(request, s);
    add_penalties(request, query, stream);
    add_ends(vllm, request, query);
    for (size_t i = 0; i < s->biases.count; i++)
        mw_vllm_add_bias(request, s->bias_ids.at[s->biases.at[i].start], s->biases.at[i].value);
    if (json_object_size(json_object_get(request, "logit_bias")) > MW_VLLM_BIASES) {
        json_decref(request);
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "vLLM cannot honour logit_bias and penalties on more than %d tokens",
                       MW_VLLM_BIASES);
    }
    stream->call = mw_vllm_send(vllm, request);
    MW_ALLOCATED(stream->call, error);
    return MW_RUNNING;
}

void mw_vllm_stream_release(mw_vllm_stream *stream) {
    mw_call_free(stream->call);
    json_decref(stream->event);
    json_decref(stream->penalized);
    *stream = (mw_vllm_stream){.restarts = stream->restarts};
}

/* The new request goes on from the tokens taken so far, so nothing is repeated or lost. */
static mw_status restart(mw_vllm_stream *stream, const char *why, mw_error *error) {
    mw_vllm_stream_release(stream);
    return ++stream->restarts > MAX_RESTARTS
               ? mw_fail(error, MW_ERROR_NETWORK, "vLLM's stream %s", why)
               : MW_RUNNING;
}

/* ---- Reading ---- */

static json_t *choice_field(const mw_vllm_stream *stream, const char *name) {
    return json_object_get(json_array_get(json_object_get(stream->event, "choices"), 0), name);
}

/* Moves to the next event; false if no whole line has come. */
static bool next_event(mw_vllm_stream *stream) {
    const mw_bytes *reply = &stream->call->reply;
    if (stream->call->code != 200 || stream->parsed == reply->count)
        return false;
    const char *line = reply->at + stream->parsed,
               *end = memchr(line, '\n', reply->count - stream->parsed);
    if (!end)
        return false;
    stream->parsed += (size_t)(end - line) + 1;
    stream->taken = 0;
    json_decref(stream->event);
    stream->event = strncmp(line, "data:", MW_MIN(5, (size_t)(end - line) + 1))
                        ? NULL
                        : json_loadb(line + 5, (size_t)(end - line) - 5, JSON_ALLOW_NUL, NULL);
    return true;
}

static int likelier_first(const void *left, const void *right) {
    const mw_choice *a = left, *b = right;
    return (a->logprob < b->logprob) - (a->logprob > b->logprob);
}

/* Fills in the first choice's log-probability, and returns how many alternatives follow it. */
static size_t read_logprobs(const mw_vllm *vllm, const mw_vllm_stream *stream, mw_choice *choices) {
    json_t *value, *lists = choice_field(stream, "logprobs");
    const char *key;
    size_t count = 0;
    json_object_foreach (json_array_get(json_object_get(lists, "top_logprobs"), stream->taken), key,
                         value) {
        mw_choice choice = mw_vllm_choice(vllm, key, value);
        if (choice.token == choices->token)
            choices->logprob = choice.logprob;
        if (choice.token != MW_NO_TOKEN && isfinite(choice.logprob) && count <= MW_MAX_ALTERNATIVES)
            choices[++count] = choice;
    }
    qsort(choices + 1, count, sizeof *choices, likelier_first);
    return count;
}

static mw_status take_token(mw_vllm *vllm, mw_pass *pass, size_t index, mw_vllm_stream *stream,
                            mw_error *error) {
    const mw_settings *settings = mw_pass_query(pass, index)->settings;
    const json_t *id = json_array_get(choice_field(stream, "token_ids"), stream->taken);
    mw_choice choices[MW_MAX_ALTERNATIVES + 2] = {
        {json_is_integer(id) ? (mw_token)json_integer_value(id) : MW_NO_TOKEN, 0, NAN}};
    size_t wanted = (size_t)fmax(settings->logprobs, 0);
    /* vLLM loses these lists when it batches them with requests that name ids. */
    if (read_logprobs(vllm, stream, choices) < wanted)
        return restart(stream, "keeps losing its top log-probabilities", error);
    mw_pass_answer_token(pass, index, choices, wanted + 1);
    mw_pass_add_tokens(pass, index, 1);
    stream->taken++;
    stream->restarts = 0;
    char key[16];
    snprintf(key, sizeof key, "%d", choices->token);
    if (settings->presence_penalty && json_object_get(stream->penalized, key))
        mw_vllm_stream_release(stream); /* from here on, vLLM would penalize it twice */
    return MW_OK;
}

mw_status mw_vllm_stream_answer(mw_vllm *vllm, mw_pass *pass, size_t index, mw_vllm_stream *stream,
                                mw_error *error) {
    if (!stream->call)
        return start(vllm, mw_pass_query(pass, index), stream, error);
    const mw_call *call = stream->call;
    while (stream->taken == json_array_size(choice_field(stream, "token_ids"))) {
        const char *message =
            json_string_value(json_object_get(json_object_get(stream->event, "error"), "message"));
        if (message)
            return mw_fail(error, MW_ERROR_NETWORK, "vLLM failed in mid-stream: %.300s", message);
        if (next_event(stream))
            continue;
        if (call->error.status != MW_OK)
            return mw_fail(error, call->error.status, "%s", call->error.message);
        return call->ended ? restart(stream, "keeps being cut short", error) : MW_RUNNING;
    }
    /* Waiting for the reply's end keeps the connection alive. */
    if (json_is_string(choice_field(stream, "finish_reason")) && !call->ended)
        return MW_RUNNING;
    return take_token(vllm, pass, index, stream, error);
}
