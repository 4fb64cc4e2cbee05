/* POST /v1/completions */
#include "openai.h"

#include <stdio.h>

#include "text/utf8.h"

enum {
    MAX_BEST_OF = 20,
    MAX_LOGPROBS = 5
};

static mw_status read_request(exchange *x) {
    MW_TRY(openai_read_sampling(x));
    int64_t best_of = 0;
    MW_TRY(api_get_whole(x->body, "best_of", 0, MAX_BEST_OF, &best_of, &x->error));
    MW_TRY(api_get_whole(x->body, "logprobs", 0, MAX_LOGPROBS, &x->logprobs, &x->error));
    if (best_of && best_of < x->kept)
        return api_wrong_type("best_of", "at least n", &x->error);
    if (best_of > x->kept && x->streams)
        return api_wrong_type("best_of", "equal to n in a stream", &x->error);
    if (best_of > x->kept) {
        exchange_set(x, "n", json_integer(best_of));
        exchange_default(x, "logprobs", json_integer(0));
    }
    const json_t *suffix = api_get(x->body, "suffix");
    if (json_is_string(suffix) && !json_string_length(suffix) &&
        (x->echoes || !mw_model_has_fim(x->server->model)))
        exchange_set(x, "suffix", NULL);
    if (api_get(x->fields, "suffix") && x->echoes)
        return api_wrong_type("suffix", "absent with echo", &x->error);
    exchange_set(x, "prompt_logprobs", json_boolean(x->echoes && x->logprobs >= 0));
    exchange_default(x, "max_tokens", json_integer(16));
    /* Clients such as Continue write a model's markers into the prompt themselves. */
    exchange_default(x, "parse_special", json_boolean(!api_get(x->fields, "suffix")));
    return exchange_add_prompts(x);
}

/* ---- Log-probabilities ---- */

/* Part of a character is written out as OpenAI does, so that such tokens stay distinct. */
static json_t *token_name(mw_text text) {
    if (mw_utf8_valid(text.bytes, text.length) == text.length)
        return json_stringn_nocheck(text.bytes, text.length);
    char name[512] = "bytes:";
    for (size_t i = 0, at = strlen(name); i < text.length && at + 5 < sizeof name; i++)
        at += (size_t)snprintf(name + at, 5, "\\x%02x", (unsigned char)text.bytes[i]);
    return json_string(name);
}

static size_t count_characters(const char *bytes, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += (bytes[i] & 0xC0) != 0x80;
    return count;
}

/* Tokens may share a name, and the likelier comes first. */
static void add_alternative(json_t *top, mw_text text, double logprob) {
    json_t *name = token_name(text);
    const char *key = json_string_value(name);
    if (key && !json_object_get(top, key))
        json_object_set_new(top, key, logprob_number(logprob));
    json_decref(name);
}

/* A step without a log-probability is the first token of a document. */
static void add_step(json_t *lists, sample *s, const mw_step *step, mw_text text) {
    bool known = !isnan(step->choice.logprob);
    json_t *top = known ? json_object() : json_null();
    for (size_t i = 0; i < step->top_count; i++)
        add_alternative(top, api_choice_text(s->owner->server->vocab, step->top[i]),
                        step->top[i].logprob);
    if (known)
        add_alternative(top, text, step->choice.logprob);
    json_array_append_new(json_object_get(lists, "tokens"), token_name(text));
    json_array_append_new(json_object_get(lists, "token_logprobs"),
                          known ? logprob_number(step->choice.logprob) : json_null());
    json_array_append_new(json_object_get(lists, "top_logprobs"), top);
    json_array_append_new(json_object_get(lists, "text_offset"),
                          json_integer((json_int_t)s->characters));
}

static bool has_added_bos(const sample *s, const mw_result *result) {
    const mw_vocab *vocab = s->owner->server->vocab;
    const api_call *call = s->call;
    mw_piece name = mw_vocab_piece(vocab, result->prompt[0]);
    if (result->prompt[0] != mw_vocab_bos(vocab) || call->ids.count)
        return call->ids.count && call->ids.at[0] != result->prompt[0];
    return !mw_settings_get(call->settings, "parse_special") || call->text.count < name.length ||
           memcmp(call->text.at, name.bytes, name.length) != 0;
}

static void add_prompt_steps(json_t *lists, sample *s) {
    const mw_result *result = mw_job_result(s->job);
    const mw_step first = {.choice = {result->prompt[0], 0, NAN}};
    for (size_t i = has_added_bos(s, result); i <= result->prompt_step_count; i++) {
        const mw_step *step = i ? &result->prompt_steps[i - 1] : &first;
        mw_text text = api_choice_text(s->owner->server->vocab, step->choice);
        /* SentencePiece puts a space before the text. */
        if (!s->characters && text.length && text.bytes[0] == ' ' && s->call->text.count &&
            s->call->text.at[0] != ' ')
            text = (mw_text){text.bytes + 1, text.length - 1};
        add_step(lists, s, step, text);
        s->characters += count_characters(text.bytes, text.length);
    }
}

/* ---- Choices ---- */

static json_t *echoed_text(const sample *s, const mw_chunk *chunk) {
    json_t *ids = spell_tokens(s->owner->server->vocab, s->call->ids.at, s->call->ids.count);
    mw_bytes text = {0};
    bool stored = MW_APPEND(&text, json_string_value(ids), json_string_length(ids)) &&
                  MW_APPEND(&text, s->call->text.at, s->call->text.count) &&
                  MW_APPEND(&text, chunk->text, chunk->length);
    json_t *string = stored ? api_string(text.at, text.count) : NULL;
    json_decref(ids);
    free(text.at);
    return string;
}

static json_t *make_choice(sample *s, size_t index, const mw_chunk *chunk, bool last) {
    bool echoes = s->owner->echoes && !s->began;
    s->began = true;
    json_t *choice = openai_choice(s, index, last);
    if (echoes)
        json_object_set_new(choice, "text", echoed_text(s, chunk));
    else
        api_set_bytes(choice, "text", chunk->text, chunk->length);
    if (s->owner->logprobs < 0)
        return choice;
    json_t *lists =
        json_pack("{s[]s[]s[]s[]}", "tokens", "token_logprobs", "top_logprobs", "text_offset");
    if (echoes)
        add_prompt_steps(lists, s);
    for (size_t i = 0; i < chunk->step_count; i++) {
        mw_text text = step_text(s, &chunk->steps[i]);
        add_step(lists, s, &chunk->steps[i], text);
        s->characters += count_characters(text.bytes, chunk->steps[i].length);
    }
    json_object_set_new(choice, "logprobs", lists);
    return choice;
}

static void stream(sample *s, const mw_chunk *chunk) {
    json_t *choice = make_choice(s, s->index, chunk ? chunk : &(mw_chunk){.text = ""}, !chunk);
    exchange_send(s->owner, openai_envelope(s->owner, json_pack("[o]", choice), false));
}

static double mean_logprob(const sample *s) {
    const mw_result *result = mw_job_result(s->job);
    double sum = 0;
    for (size_t i = 0; i < result->step_count; i++)
        sum += result->steps[i].choice.logprob;
    return sum / (double)MW_MAX(result->step_count, 1);
}

/* The next of a prompt's samples to report: the best, if there are more than are kept. */
static sample *next_kept(sample *group) {
    sample *best = group;
    while (best->began)
        best++;
    for (size_t i = 0;
         group->call->samples > (size_t)group->owner->kept && i < group->call->samples; i++)
        if (!group[i].began && mean_logprob(&group[i]) > mean_logprob(best))
            best = &group[i];
    return best;
}

static json_t *reply(exchange *x) {
    json_t *choices = json_array();
    for (size_t first = 0; first < x->samples.count; first += x->samples.at[first].call->samples)
        for (int64_t i = 0; i < x->kept; i++) {
            sample *s = next_kept(&x->samples.at[first]);
            mw_chunk whole = whole_chunk(s);
            json_array_append_new(choices, make_choice(s, json_array_size(choices), &whole, true));
        }
    return openai_envelope(x, choices, true);
}

const protocol OPENAI_COMPLETIONS = {read_request, reply, stream, openai_end_stream, true};
