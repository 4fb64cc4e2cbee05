#include "questions/inline/inline.h"

#include "base/limits.h"
#include "questions/inline/candidate.h"
#include "questions/inline/layout.h"
#include "text/encode.h"
#include "text/fim.h"
#include "text/secrets.h"

enum {
    MOST_CANDIDATES = MW_MAX_INLINE_COUNT + 2 /* since some turn out empty, or the same */
};

typedef struct {
    mw_work *work;
    mw_start start;
    mw_candidate candidates[MOST_CANDIDATES];
    size_t count;
    mw_shown shown[MOST_CANDIDATES + 1]; /* the answer, and then each candidate leniently */
    mw_suggestion alternatives[MOST_CANDIDATES + 1];
} inline_state;

/* ---- Set-up ---- */

static mw_status adjust(mw_settings *settings, const mw_engine_traits *engine, mw_error *error) {
    if (!MW_WAS_SET(settings, min_confidence))
        settings->min_confidence = MW_INLINE_CONFIDENCE;
    if (!MW_WAS_SET(settings, count))
        settings->count = 1;
    if (!MW_WAS_SET(settings, max_tokens) && (settings->block || !MW_WAS_SET(settings, block)))
        settings->max_tokens = 256;
    if (settings->count > MW_MAX_INLINE_COUNT)
        return mw_fail(error, MW_ERROR_ARGUMENT, "count must be at most %d for inline, got %.0f",
                       MW_MAX_INLINE_COUNT, settings->count);
    if (engine->draws_tokens && (settings->count > 1 || mw_has_phrases(settings)))
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "a remote engine cannot honour %s",
                       settings->count > 1 ? "count" : "ban or phrase_bias");
    mw_settings_reset(settings, MW_DRAWS);
    if (!settings->min_confidence || settings->count > 1) /* no threshold will find the weights */
        settings->logprobs = fmax(settings->logprobs, 0);
    if (engine->draws_tokens && !MW_WAS_SET(settings, ahead)) /* the machine is others' too */
        settings->ahead = false;
    settings->truncate = true;
    return MW_OK;
}

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    if (request->id_count)
        return mw_fail(work->error, MW_ERROR_ARGUMENT, "inline takes text, and no token ids");
    MW_TRY(mw_check_text(request->text, request->text_length, "the prompt", work->error));
    MW_TRY(mw_check_text(request->suffix, request->suffix_length, "the suffix", work->error));
    MW_TRY(mw_check_snippets(request->snippets, request->snippet_count, work->error));
    mw_text before = {request->text ? request->text : "", request->text_length};
    mw_text after = {request->suffix ? request->suffix : "", request->suffix_length};
    MW_TRY(mw_inline_prompt(work, request, &setup->prompt));
    setup->prompt.notes |= mw_gets_no_suggestions(request->filename) ? MW_NOTE_SECRET_FILE : 0;
    MW_TRY(mw_sources_read(&setup->sources, work, request, before, &setup->prompt.notes));
    MW_TRY(mw_constraints_build(&setup->constraints, work, &setup->prompt));
    MW_TRY(mw_rules_set_up(&setup->rules, work, &setup->prompt));
    MW_ALLOCATED(mw_surroundings_read(setup->own,
                                      mw_language_of(request->language, request->filename), before,
                                      after),
                 work->error);
    return MW_OK;
}

static void release_setup(void *surroundings) {
    mw_surroundings_release(surroundings);
}

/* ---- Running ---- */

static mw_status begin(void *state, const mw_start *start) {
    inline_state *s = state;
    size_t wanted = (size_t)start->work->settings->count;
    s->work = start->work;
    s->start = *start;
    const mw_surroundings *around = start->setup->own;
    const mw_settings *settings = s->work->settings;
    /* Without a threshold, nothing says how far to go but the line's end or the block's. */
    bool takes_all = !settings->min_confidence || settings->block;
    bool has_lines = !takes_all || around->is_empty_body;
    if (MW_WAS_SET(settings, block))
        has_lines = settings->block != 0;
    while (!(start->result->notes & MW_NOTE_SECRET_FILE) &&
           s->count < (wanted > 1 ? wanted + 2 : 1)) {
        mw_candidate *c = &s->candidates[s->count];
        *c = (mw_candidate){.work = s->work,
                            .around = around,
                            .rank = s->count++,
                            .has_lines = has_lines,
                            .takes_all = takes_all,
                            .is_hurried = start->setup->is_hurried && !takes_all,
                            .lenient = wanted > 1};
        MW_TRY(mw_candidate_begin(c, start->setup));
    }
    return MW_OK;
}

static mw_status run(void *state) {
    inline_state *s = state;
    mw_status all = MW_OK;
    if (!s->candidates[0].result.text_length)
        s->start.result->first_byte = s->start.result->cost;
    for (size_t rank = 0; rank < s->count; rank++) {
        mw_status status = mw_candidate_run(&s->candidates[rank]);
        bool none_left = status == MW_ERROR_DEAD_END && rank > 0;
        if (status == MW_RUNNING)
            all = MW_RUNNING;
        else if (status != MW_OK && !none_left)
            return status;
    }
    return all;
}

/* ---- The answer ---- */

static bool is_listed(const mw_suggestion *list, size_t count, const mw_bytes *text) {
    for (size_t i = 0; i < count; i++)
        if (list[i].length == text->count && !memcmp(list[i].text, text->at, text->count))
            return true;
    return false;
}

/* Fills `chosen` with the alternatives' places in `shown`, and returns how many there are. */
static size_t list_alternatives(inline_state *s, size_t *chosen) {
    size_t count = 0, wanted = (size_t)s->work->settings->count;
    for (size_t i = 0; i <= s->count && count < wanted; i++) {
        const mw_shown *shown = &s->shown[i];
        bool same_path = i == 1 && count > 0;
        if (!shown->text.count || same_path || is_listed(s->alternatives, count, &shown->text))
            continue;
        s->alternatives[count] = (mw_suggestion){shown->text.at, shown->text.count,
                                                 .probability = shown->confidence, .upper = 1};
        chosen[count++] = i;
    }
    return count;
}

static mw_status answer(inline_state *s, mw_result *result) {
    static const mw_shown nothing = {.text.at = "", .cause = MW_FINISH_CONFIDENCE};
    size_t chosen[MW_MAX_INLINE_COUNT], sample = s->start.sample;
    MW_ALLOCATED(mw_candidate_show(s->candidates, false, s->shown), s->work->error);
    for (size_t rank = 0; s->count > 1 && rank < s->count; rank++)
        MW_ALLOCATED(mw_candidate_show(&s->candidates[rank], true, &s->shown[rank + 1]),
                     s->work->error);
    result->suggestions = s->alternatives;
    result->suggestion_count = list_alternatives(s, chosen);
    /* Editors show the first sample that is not empty, so none may stand in for a silent first. */
    const mw_shown *shown = s->shown;
    if (sample > 0 && shown->text.count)
        shown = sample < result->suggestion_count ? &s->shown[chosen[sample]] : &nothing;
    result->text = shown->text.at;
    result->text_length = shown->text.count;
    result->steps = shown->steps.at;
    result->step_count = shown->steps.count;
    result->confidence = shown->confidence;
    result->finish = shown->cause;
    result->stop_index = s->candidates[0].result.stop_index;
    result->unexplored = s->candidates[0].result.unexplored;
    return MW_OK;
}

/* One that runs out of time shows what is safe so far. */
static mw_status end(void *state, mw_status status, mw_result *result) {
    inline_state *s = state;
    for (size_t rank = 0; rank < s->count; rank++)
        if (mw_candidate_end(&s->candidates[rank], status) == MW_ERROR_MEMORY)
            status = MW_ERROR_MEMORY;
    if (status != MW_OK && status != MW_ERROR_DEADLINE)
        return status;
    result->finish = status == MW_OK ? MW_FINISH_CONFIDENCE : MW_FINISH_DEADLINE;
    if (!s->count)
        return MW_OK;
    MW_TRY(answer(s, result));
    mw_chunk whole = {result->text, result->text_length, result->steps, result->step_count};
    if (s->start.on_text && whole.length)
        s->start.on_text(s->start.user, &whole);
    return MW_OK;
}

const mw_possible_ends *mw_inline_possible_ends(const void *state) {
    const inline_state *s = state;
    return &s->shown->ends;
}

static size_t growth(const void *state) {
    const inline_state *s = state;
    return s->count * 16;
}

static void release(void *state) {
    inline_state *s = state;
    for (size_t rank = 0; rank < s->count; rank++)
        mw_candidate_release(&s->candidates[rank]);
    for (size_t i = 0; i < MW_COUNT(s->shown); i++) {
        free(s->shown[i].text.at);
        free(s->shown[i].steps.at);
        free(s->shown[i].ends.at);
    }
}

const mw_question_type mw_inline_question = {
    .name = "inline",
    .honours = {MW_PROMPT_SETTINGS, MW_EDIT_SETTINGS, MW_PHRASE_SETTINGS, .max_tokens = 1,
                .stop = 1, .end_tokens = 1, .min_confidence = 1, .logprobs = 1, .count = 1,
                .block = 1, .repeats = 1, .window = 1, .draft = 1, .ahead = 1},
    .no_bearing = MW_DRAWS,
    .takes_suffix = true,
    .takes_project = true,
    .setup_size = sizeof(mw_surroundings),
    .state_size = sizeof(inline_state),
    .adjust = adjust,
    .set_up = set_up,
    .release_setup = release_setup,
    .begin = begin,
    .run = run,
    .end = end,
    .release = release,
    .growth = growth,
};
