/* llama-server's POST /completion and POST /infill. */
#include "exchange.h"

#include <stdio.h>

const char NO_FIM_NOTE[] =
    "this model has no fill-in-the-middle tokens, so /infill completes from the prefix alone";

/* ---- Requests ---- */

static mw_status read_common(exchange *x) {
    const json_t *paths = api_get(x->body, "response_fields");
    bool strings = !paths || json_is_array(paths);
    for (size_t i = 0; i < json_array_size(paths); i++)
        strings &= json_is_string(json_array_get(paths, i));
    if (!strings || json_array_size(paths) > MAX_STRINGS)
        return api_wrong_type("response_fields", "a short array of strings", &x->error);
    MW_TRY(api_get_whole(x->body, "n_indent", INT32_MIN, INT32_MAX, &x->least_indent, &x->error));
    MW_TRY(api_get_whole(x->body, "t_max_predict_ms", -0x1p53, 0x1p53, &x->predict_ms, &x->error));
    return llama_read_sampling(x);
}

static mw_status read_completion(exchange *x) {
    MW_TRY(read_common(x));
    exchange_default(x, "parse_special", json_true());
    return exchange_add_prompts(x);
}

static mw_status join_prefix(exchange *x, mw_text prefix) {
    const json_t *typed = api_get(x->body, "prompt");
    size_t length = json_string_length(typed);
    mw_bytes joined = {0};
    bool stored = MW_APPEND(&joined, prefix.bytes, prefix.length) &&
                  MW_APPEND(&joined, json_string_value(typed), length);
    if (stored)
        exchange_set(x, "prompt", json_stringn_nocheck(joined.at, joined.count));
    free(joined.at);
    MW_ALLOCATED(stored, &x->error);
    /* Clients that send no line of their own leave it at the prefix's end. */
    if (length)
        exchange_set(x, "typed_bytes", json_integer((json_int_t)length));
    return MW_OK;
}

static mw_status read_infill(exchange *x) {
    mw_text prefix = {0}, suffix = {0};
    MW_TRY(api_get_text(x->body, "input_prefix", &prefix, &x->error));
    MW_TRY(api_get_text(x->body, "input_suffix", &suffix, &x->error));
    if (!prefix.bytes || !suffix.bytes)
        return mw_fail(&x->error, MW_ERROR_ARGUMENT, "%s is missing",
                       prefix.bytes ? "input_suffix" : "input_prefix");
    MW_TRY(read_common(x));
    MW_TRY(join_prefix(x, prefix));
    x->without_fim = !mw_model_has_fim(x->server->model);
    if (x->without_fim && !atomic_exchange(&x->server->said_no_fim, true))
        fprintf(stderr, "midword: %s\n", NO_FIM_NOTE);
    exchange_set(x, "suffix",
                 x->without_fim ? NULL : json_incref(api_get(x->body, "input_suffix")));
    exchange_default(x, "truncate", json_true());
    return exchange_add_call(x, MW_COMPLETE);
}

/* ---- Replies ---- */

static void add_timing(json_t *timings, const char *stage, size_t count, double seconds) {
    static const char *const names[] = {"n", "ms", "per_token_ms", "per_second"};
    json_t *values[] = {json_integer((json_int_t)count), json_real(seconds * 1000),
                        json_real(count ? seconds * 1000 / (double)count : 0),
                        json_real(seconds > 0 ? (double)count / seconds : 0)};
    for (size_t i = 0; i < MW_COUNT(names); i++) {
        char name[32];
        snprintf(name, sizeof name, "%s_%s", stage, names[i]);
        json_object_set_new(timings, name, values[i]);
    }
}

static json_t *timings_of(const sample *s, const mw_result *result) {
    size_t computed = result->first_byte.tokens;
    json_t *timings =
        json_pack("{sI}", "cache_n",
                  (json_int_t)(result->prompt_length - MW_MIN(computed, result->prompt_length)));
    add_timing(timings, "prompt", computed, s->first_text - s->owner->started);
    add_timing(timings, "predicted", result->step_count,
               (s->ended ? s->ended : mw_now()) - s->first_text);
    return timings;
}

static json_t *settings_of(const sample *s) {
    json_t *settings = json_pack("{sI}", "n_ctx", (json_int_t)s->owner->server->context);
    const char *name;
    for (size_t i = 0; (name = mw_settings_name(i)); i++) {
        double value = mw_settings_get(s->call->settings, name);
        json_object_set_new(settings, name,
                            value == floor(value) ? json_integer((json_int_t)value)
                                                  : json_real(value));
    }
    return settings;
}

static json_t *make_part(const sample *s, const mw_chunk *chunk, bool last) {
    const mw_result *result = mw_job_result(s->job);
    json_t *tokens = json_array();
    for (size_t i = 0; i < chunk->step_count && (!s->limited || chunk->steps[i].offset < s->length);
         i++)
        json_array_append_new(tokens, json_integer(chunk->steps[i].choice.token));
    json_t *part = json_pack("{sI}", "index", (json_int_t)s->index);
    api_set_bytes(part, "content", chunk->text, chunk->length);
    json_object_update_new(part, json_pack("{sosisbsIsI}", "tokens", tokens, "id_slot", 0, "stop",
                                           last, "tokens_predicted", (json_int_t)result->step_count,
                                           "tokens_evaluated", (json_int_t)result->prompt_length));
    if (s->owner->logprobs >= 0)
        json_object_set_new(part, "completion_probabilities",
                            step_logprobs(s, chunk->steps, chunk->step_count));
    if (last || json_is_true(api_get(s->owner->body, "timings_per_token")))
        json_object_set_new(part, "timings", timings_of(s, result));
    return part;
}

/* Takes the reply, and gives the asked-for paths as flat keys. */
static json_t *keep_fields(json_t *reply, const json_t *paths) {
    json_t *kept = json_object();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        json_t *value = reply;
        for (const char *at = path; value && at;
             at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
            char key[64];
            snprintf(key, sizeof key, "%.*s", (int)strcspn(at, "/"), at);
            value = json_object_get(value, key);
        }
        if (value)
            json_object_set(kept, path, value);
    }
    json_decref(reply);
    return kept;
}

static json_t *make_last_part(const sample *s, const mw_chunk *chunk) {
    const exchange *x = s->owner;
    const mw_result *result = mw_job_result(s->job);
    mw_finish finish = s->limited ? MW_FINISH_LENGTH : result->finish;
    json_t *stops = api_get(x->body, "stop");
    const char *word =
        finish != MW_FINISH_STOP
            ? ""
            : json_string_value(json_is_array(stops) ? json_array_get(stops, result->stop_index)
                                                     : stops);
    const char *name = mw_model_name(x->server->model);
    size_t held = result->prompt_length + result->step_count;
    json_t *part = make_part(s, chunk, true);
    json_object_update_new(
        part,
        json_pack("{sosIsososbsbssss}", "model", api_string(name, strlen(name)), "tokens_cached",
                  (json_int_t)held, "generation_settings", settings_of(s), "prompt",
                  spell_tokens(x->server->vocab, result->prompt, result->prompt_length),
                  "has_new_line", memchr(result->text, '\n', s->length) != NULL, "truncated",
                  (result->notes & MW_NOTE_TRUNCATED) || held >= x->server->context, "stop_type",
                  finish == MW_FINISH_END    ? "eos"
                  : finish == MW_FINISH_STOP ? "word"
                                             : "limit",
                  "stopping_word", word));
    add_search(part, s);
    const json_t *paths = api_get(x->body, "response_fields");
    return json_array_size(paths) ? keep_fields(part, paths) : part;
}

static void stream(sample *s, const mw_chunk *chunk) {
    exchange_send(s->owner,
                  chunk ? make_part(s, chunk, false) : make_last_part(s, &(mw_chunk){.text = ""}));
}

static json_t *reply(exchange *x) {
    json_t *parts = x->samples.count > 1 ? json_array() : NULL;
    for (size_t i = 0; i < x->samples.count; i++) {
        mw_chunk whole = whole_chunk(&x->samples.at[i]);
        json_t *part = make_last_part(&x->samples.at[i], &whole);
        if (x->samples.count == 1)
            return part;
        json_array_append_new(parts, part);
    }
    return parts;
}

const protocol LLAMA_COMPLETION = {read_completion, reply, .stream = stream};
const protocol LLAMA_INFILL = {read_infill, reply, .stream = stream};
