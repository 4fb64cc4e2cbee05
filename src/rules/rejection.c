/* exact_rules, by adaptive rejection sampling. The cursor stays the only checkpoint, and a grammar
 * masks a row only once it has caused a dead end. So every dead end corrects the whole path to it,
 * and the first attempt that gets through is a draw from the model given that all the text is
 * valid.
 *
 * Corrections are exact only at temperature 1 without cut-offs. So this rule applies those settings
 * itself, before all other rules, and leaves the loop with settings that draw in proportion. */
#include "base/limits.h"
#include "rules/sequence.h"
#include "search/explore.h"

typedef struct {
    const mw_work *given; /* NULL once it has given up */
    mw_work plain;
    mw_settings plain_settings; /* which borrow the given ones' lists */
    double *row;                /* NULL if the given settings draw in proportion too */
} rejection;

static bool applies(const mw_sequence *s) {
    return s->work->settings->exact_rules && s->constraints->recognizer.start &&
           !mw_option_count(&s->constraints->list);
}

static mw_status begin(void *state, void *shared, mw_sequence *s) {
    (void)shared;
    rejection *r = state;
    const mw_settings *settings = s->work->settings;
    *r = (rejection){s->work, *s->work, *settings, NULL};
    mw_settings_reset(&r->plain_settings, MW_DRAWS);
    r->plain_settings.temperature = 1;
    r->plain_settings.float64 = settings->float64;
    r->plain.settings = &r->plain_settings;
    s->work = s->search.work = &r->plain;
    s->masks_late = true;
    s->most_attempts = SIZE_MAX;
    s->row_users++;
    if (settings->temperature != 1 || mw_has_cutoffs(settings) || mw_needs_whole_list(settings))
        MW_ALLOCATED(r->row = malloc(s->work->vocab->size * sizeof(double)), s->work->error);
    return MW_OK;
}

static void release(void *state) {
    free(((rejection *)state)->row);
}

static mw_status follow(void *state, mw_sequence *s) {
    s->progress.is_undecided |= ((const rejection *)state)->given != NULL;
    return MW_OK;
}

static mw_status edit(void *state, mw_sequence *s, mw_next_tokens *next) {
    const rejection *r = state;
    if (!r->given || !r->row || next->typed)
        return MW_OK;
    MW_TRY(mw_sampler_spread(s->work->sampler, r->given->settings, next->weights, r->row,
                             s->work->error));
    next->weights = (mw_logits){r->row, next->weights.count, true};
    return MW_OK;
}

/* The settings act on all covers together, so no more can be added afterwards. */
static mw_status temper_covers(const mw_settings *settings, mw_search *search) {
    mw_candidates *list = &search->list;
    MW_TRY(mw_search_explore(search, settings->tolerance * exp(-search->gain)));
    MW_TRY(mw_search_list(search, true));
    if (!list->count)
        return mw_search_dead_end(search);
    mw_candidates_cut(list, settings);
    mw_candidates_temper(list, settings);
    for (size_t node = 0, id = 0, kept = 0; node < search->nodes.count; node++) {
        const mw_node *at = &search->nodes.at[node];
        if (!mw_cover_count(at))
            continue;
        MW_TRY(mw_search_edit(search, node));
        for (size_t i = 0; i < mw_cover_count(at); i++, id++) {
            bool is_kept = kept < list->count && (size_t)list->ids[kept] == id;
            at->edited[i] = is_kept ? mw_candidates_log_weight(list, settings, kept++) : -INFINITY;
        }
        mw_search_edited(search, node);
    }
    search->is_closed = true;
    return MW_OK;
}

static mw_status give_up(rejection *r, mw_sequence *s) {
    s->work = r->given;
    r->given = NULL;
    s->result->notes |= MW_NOTE_GAVE_UP;
    s->result->ruling = MW_RULE_MASKED;
    s->masks_late = s->is_stuck = false;
    s->attempts = s->corrections.known.count = 0;
    s->most_attempts = MW_MAX_REWINDS;
    s->row_users--;
    MW_TRY(mw_sequence_restart_search(s));
    return mw_rules_follow(s);
}

static mw_status prepare(void *state, mw_sequence *s) {
    rejection *r = state;
    double budget = s->work->settings->budget;
    if (!r->given)
        return MW_OK;
    if (s->is_stuck || (budget && (double)s->attempts >= budget))
        return give_up(r, s);
    bool needs_covers = r->row && s->typed && !s->search.is_closed && mw_room(s);
    return needs_covers ? temper_covers(r->given->settings, &s->search) : MW_OK;
}

const mw_rule mw_rejection_rule = {.state_size = sizeof(rejection),
                                   .applies = applies,
                                   .begin = begin,
                                   .release = release,
                                   .follow = follow,
                                   .prepare = prepare,
                                   .edit = edit};
