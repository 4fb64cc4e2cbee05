/* POST /v1/completions */
#include "openai.h"

#include <stdio.h>

#include "base/limits.h"
#include "editor.h"
#include "offsets.h"
#include "text/utf8.h"

enum {
    MAX_BEST_OF = 20
};

static mw_status read_request(exchange *x) {
    int64_t best_of = 0;
    bool adds_bos = true;
    MW_TRY(api_get_whole(x->fields, "best_of", 0, MAX_BEST_OF, &best_of, error_of(x)));
    exchange_set(x, "best_of", NULL); /* the other routes refuse it */
    MW_TRY(openai_read_sampling(x));
    MW_TRY(api_get_whole(x->fields, "logprobs", 0, MW_MAX_ALTERNATIVES, &x->logprobs, error_of(x)));
    MW_TRY(api_get_bool(x->fields, "add_special_tokens", &adds_bos, error_of(x)));
    if (!adds_bos)
        exchange_set(x, "bos", json_false());
    if (best_of && best_of < x->kept)
        return api_wrong_type("best_of", "at least n", error_of(x));
    if (best_of > x->kept && x->streams)
        return api_wrong_type("best_of", "equal to n in a stream", error_of(x));
    if (best_of > x->kept)
        exchange_set(x, "n", json_integer(best_of));
    int64_t weighed = MW_MAX(x->logprobs, x->prompt_logprobs);
    exchange_set(x, "logprobs", json_integer(best_of > x->kept ? MW_MAX(weighed, 0) : weighed));
    if (is_for_editor(x))
        return editor_add_call(x);
    const json_t *suffix = api_get(x->fields, "suffix");
    if (json_is_string(suffix) && !json_string_length(suffix) &&
        (x->echoes || !mw_model_has_fim(x->server->model)))
        exchange_set(x, "suffix", NULL);
    if (api_get(x->fields, "suffix") && x->echoes)
        return api_wrong_type("suffix", "absent with echo", error_of(x));
    if (x->echoes && x->logprobs >= 0)
        exchange_set(x, "prompt_logprobs", json_true());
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

/* Tokens may share a name, and the likelier comes first. */
static void add_alternative(json_t *top, mw_text text, double logprob) {
    json_t *name = token_name(text);
    const char *key = json_string_value(name);
    if (key && !json_object_get(top, key))
        api_set(top, key, logprob_number(logprob));
    json_decref(name);
}

/* A step without a log-probability is the first token of a document. */
static void add_step(json_t *lists, const sample *s, const mw_step *step, mw_text text,
                     size_t offset) {
    bool known = !isnan(step->choice.logprob);
    json_t *top = known ? json_object() : json_null();
    for (size_t i = 0; i < MW_MIN(step->top_count, (size_t)s->owner->logprobs); i++)
        add_alternative(top, api_choice_text(s->owner->server->vocab, step->top[i]),
                        step->top[i].logprob);
    if (known)
        add_alternative(top, text, step->choice.logprob);
    json_array_append_new(json_object_get(lists, "tokens"), token_name(text));
    json_array_append_new(json_object_get(lists, "token_logprobs"),
                          known ? logprob_number(step->choice.logprob) : json_null());
    json_array_append_new(json_object_get(lists, "top_logprobs"), mw_pack_json(top));
    json_array_append_new(json_object_get(lists, "text_offset"), json_integer((json_int_t)offset));
}

/* `text` is the prompt and then the chunk, as a character may span the two. */
static void add_prompt_steps(json_t *lists, sample *s, const echoed_prompt *echo, mw_text text) {
    const mw_result *result = result_of(s);
    for (size_t i = echo->first; i < MW_MIN(echo->tokens.count, result->prompt_step_count + 1);
         i++) {
        const mw_step first = {.choice = {result->prompt[0], 0, NAN}};
        mw_range own = echo->tokens.at[i];
        add_step(lists, s, i ? &result->prompt_steps[i - 1] : &first,
                 (mw_text){text.bytes + own.begin, own.end - own.begin},
                 character_at(&s->offset, text, own.begin));
    }
}

/* The chunk's bytes are the last of `text`, which is all that this choice returns. */
static void add_new_steps(json_t *lists, sample *s, const mw_chunk *chunk, mw_text text) {
    size_t chunk_start = s->length - chunk->length, before = text.length - chunk->length;
    for (size_t i = 0; i < chunk->step_count; i++) {
        const mw_step *step = &chunk->steps[i];
        size_t offset;
        if (step->offset >= chunk_start) {
            offset = character_at(&s->offset, text, before + step->offset - chunk_start);
        } else { /* its start went out in an earlier event */
            mw_text sent = {result_of(s)->text + step->offset, chunk_start - step->offset};
            size_t back = character_at(&(text_cursor){0}, sent, sent.length);
            offset = s->offset.characters - MW_MIN(back, s->offset.characters);
        }
        if (is_shown(s, step))
            add_step(lists, s, step, step_text(s, step), offset);
    }
    character_at(&s->offset, text, text.length);
    s->offset.bytes = 0;
}

/* ---- Choices ---- */

static json_t *make_choice(sample *s, size_t index, const mw_chunk *chunk, bool last) {
    const exchange *x = s->owner;
    bool echoes = x->echoes && !s->began;
    echoed_prompt echo = {0};
    s->began = true;
    bool stored = (!echoes || echo_prompt(x->server->vocab, s->call, result_of(s), &echo)) &&
                  MW_APPEND(&echo.text, chunk->text, chunk->length);
    json_t *choice = stored ? openai_choice(s, index, last) : NULL;
    mw_text text = {echo.text.at, echo.text.count};
    if (stored)
        api_set_bytes(choice, "text", text.bytes, text.length);
    if (stored && x->logprobs >= 0) {
        json_t *lists =
            json_pack("{s[]s[]s[]s[]}", "tokens", "token_logprobs", "top_logprobs", "text_offset");
        add_prompt_steps(lists, s, &echo, text);
        add_new_steps(lists, s, chunk, text);
        api_set(choice, "logprobs", lists);
    }
    echo_release(&echo);
    return choice;
}

static void stream(sample *s, const mw_chunk *chunk) {
    json_t *choice = make_choice(s, s->run->index, chunk ? chunk : &(mw_chunk){.text = ""}, !chunk);
    send_event(s->owner, openai_envelope(s->owner, json_pack("[o]", choice), false));
}

static double mean_logprob(const sample *s) {
    const mw_result *result = result_of(s);
    double sum = 0;
    for (size_t i = 0; i < result->step_count; i++)
        sum += result->steps[i].choice.logprob;
    return sum / (double)MW_MAX(result->step_count, 1);
}

/* The next of a prompt's samples to report: the best, if there are more than are kept. */
static sample *next_kept(sample *group) {
    size_t count = group->call->samples;
    sample *best = group;
    while (best->began)
        best++;
    if (count <= (size_t)group->owner->kept)
        return best;
    for (sample *s = best + 1; s < group + count; s++)
        if (!s->began && mean_logprob(s) > mean_logprob(best))
            best = s;
    return best;
}

static json_t *reply(exchange *x) {
    json_t *choices = json_array();
    for (size_t first = 0; first < x->sample_count; first += x->samples[first].call->samples)
        for (int64_t i = 0; i < x->kept; i++) {
            sample *s = next_kept(&x->samples[first]);
            mw_chunk whole = whole_chunk(s);
            json_array_append_new(choices, make_choice(s, json_array_size(choices), &whole, true));
        }
    return openai_envelope(x, choices, true);
}

const protocol OPENAI_COMPLETIONS = {.choose = editor_claim_completion,
                                     .read = read_request,
                                     .reply = reply,
                                     .stream = stream,
                                     .end_stream = openai_end_stream,
                                     .openai = true};
