/* The log-probability of a text: whole, or by word or byte. Scores add up, so a part's is its score
 * after all that comes before it. The parts share their rows, so the text is still read once. */
#include "questions/question.h"

#include "base/limits.h"
#include "questions/score/whole.h"
#include "text/characters.h"

enum {
    BY_WORD = 1
};

typedef struct {
    mw_score_setup whole;
    mw_tokens ids; /* the request's, if there are parts */
    mw_bytes text; /* the prompt, and then what is scored */
    size_t cursor;
} scoring_setup;

typedef struct {
    mw_start start;
    mw_score_state score; /* of the whole, or of the part in hand */

    size_t at, end; /* of that part in the text; equal between parts */
    mw_prompt prompt;
    mw_score_setup own;
    mw_document_cache documents;
    mw_chain ahead;
    MW_ARRAY(mw_suggestion) parts;
    MW_ARRAY(double) logprobs;
} scoring;

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    scoring_setup *own = setup->own;
    bool has_parts = work->settings->by != 0;
    if (has_parts && request->text_length + request->continuation_length > MW_MAX_PARTED_BYTES)
        return mw_fail(work->error, MW_ERROR_LIMIT,
                       "a score by word or byte takes at most %d bytes, with its prompt",
                       MW_MAX_PARTED_BYTES);
    MW_TRY(mw_score_set_up(work, request, &setup->prompt, &own->whole));
    own->cursor = request->text_length;
    MW_ALLOCATED(!has_parts ||
                     (MW_APPEND(&own->ids, request->ids, request->id_count) &&
                      MW_APPEND(&own->text, request->text, request->text_length) &&
                      MW_APPEND(&own->text, request->continuation, request->continuation_length)),
                 work->error);
    return MW_OK;
}

static void release_setup(void *setup) {
    scoring_setup *own = setup;
    mw_score_release_setup(&own->whole);
    free(own->ids.at);
    free(own->text.at);
}

/* ---- Parts ---- */

static bool is_space(uint32_t code) {
    return mw_is_blank(code) || mw_ends_line(code);
}

/* A word takes in the space that ends it. In scripts without spaces, each letter is a word. */
static size_t word_end(mw_text text, size_t at) {
    bool in_word = false;
    for (uint32_t last = 0; at < text.length;) {
        mw_character next = mw_character_at(text, at);
        bool stands_alone = mw_is_east_asian(last);
        if (in_word &&
            (is_space(last) ? !is_space(next.code) : stands_alone && mw_is_letter(next.code)))
            break;
        in_word |= !is_space(next.code);
        last = next.code;
        at += next.length;
    }
    return at;
}

static void release_part(scoring *s) {
    mw_score_release(&s->score);
    mw_score_release_setup(&s->own);
    mw_prompt_release(&s->prompt);
    s->score = (mw_score_state){0};
    s->own = (mw_score_setup){0};
}

static mw_status begin_part(scoring *s, const scoring_setup *own) {
    mw_work work = *s->start.work;
    mw_text text = {own->text.at, own->text.count};
    s->end = work.settings->by == BY_WORD ? word_end(text, s->at) : s->at + 1;
    work.documents.cache = &s->documents;
    release_part(s);
    MW_TRY(mw_score_set_up(&work,
                           &(mw_request){.text = text.bytes,
                                         .text_length = s->at,
                                         .ids = own->ids.at,
                                         .id_count = own->ids.count,
                                         .continuation = text.bytes + s->at,
                                         .continuation_length = s->end - s->at},
                           &s->prompt, &s->own));
    return mw_score_begin(&s->score, s->start.work, &s->prompt, &s->own);
}

/* The next parts will need the rows along the whole text's own tokens. */
static mw_status ask_ahead(scoring *s, const scoring_setup *own) {
    const mw_tokens *whole = &own->whole.trunks[MW_AFTER];
    s->ahead.ids = whole->at;
    s->ahead.next = MW_MAX(s->own.shared, 1);
    s->ahead.end = whole->count;
    MW_TRY(mw_chain_ask_ahead(s->start.work, &s->ahead));
    return MW_RUNNING;
}

static mw_status run(void *state) {
    scoring *s = state;
    const scoring_setup *own = s->start.setup->own;
    mw_result *result = s->start.result;
    for (bool has_parts = s->start.work->settings->by != 0;
         !has_parts || s->at < own->text.count;) {
        if (has_parts && s->at == s->end)
            MW_TRY(begin_part(s, own));
        s->score.logprob = -INFINITY; /* nothing can follow text that is impossible */
        mw_status status = result->logprob > -INFINITY ? mw_score_run(&s->score) : MW_OK;
        if (status != MW_OK)
            return status == MW_RUNNING && has_parts ? ask_ahead(s, own) : status;
        double logprob = s->score.logprob;
        result->logprob += logprob;
        result->unexplored = fmax(result->unexplored, s->score.unexplored);
        if (!has_parts)
            return MW_OK;
        mw_suggestion part = {own->text.at + s->at, s->end - s->at, exp(logprob), 1};
        MW_ALLOCATED(MW_PUSH(&s->parts, part) && MW_PUSH(&s->logprobs, logprob),
                     s->start.work->error);
        s->at = s->end;
    }
    result->suggestions = s->parts.at;
    result->suggestion_count = s->parts.count;
    result->logprobs = s->logprobs.at;
    return MW_OK;
}

/* ---- The question ---- */

static mw_status begin(void *state, const mw_start *start) {
    scoring *s = state;
    s->start = *start;
    const scoring_setup *own = start->setup->own;
    s->at = s->end = own->cursor;
    if (start->work->settings->by)
        return MW_OK;
    return mw_score_begin(&s->score, start->work, &start->setup->prompt, &own->whole);
}

static void release(void *state) {
    scoring *s = state;
    release_part(s);
    mw_documents_clear(&s->documents);
    free(s->ahead.window.at);
    free(s->parts.at);
    free(s->logprobs.at);
}

const mw_question_type mw_score_question = {
    .name = "score",
    .honours = {MW_PROMPT_SETTINGS, .by = 1},
    .no_bearing = MW_DRAWS | MW_WRITES | MW_LISTS,
    .noted = MW_EDITS | MW_RULES,
    .setup_size = sizeof(scoring_setup),
    .state_size = sizeof(scoring),
    .set_up = set_up,
    .release_setup = release_setup,
    .begin = begin,
    .run = run,
    .release = release,
};
