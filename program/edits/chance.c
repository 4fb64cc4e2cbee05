/* How likely a proposal is to be wanted: a logistic model of its signs, which `bench/fit_edits.py`
 * fits on real commits. */
#include "proposals.h"

#include "text/characters.h"

/* Without the model's scores, and with them. */
static const double WEIGHTS[2][SIGN_COUNT] = {
    {-1.83, 1.24, 0.80, 0.83, 1.02, -0.80, 0.51, -0.53, -0.02, 0.34, -1.08, -0.17, -1.06, -1.31,
     -0.18, -0.25},
    {-1.85, 1.24, 0.80, 0.77, 1.04, -0.82, 0.48, -0.44, -0.03, 0.13, -1.13, -0.15, -1.11, -1.32,
     -0.23, -0.22, 1.05, 0.23}};

/* The model reads the line's rest and its end, but no more than will tell. */
json_t *proposal_question(const proposal *p, bool is_new) {
    const size_t most_after = 48;
    const mw_bytes *line = is_new ? &p->new : &p->old;
    size_t after = 0;
    while (after < MW_MIN(p->old.count, p->new.count) - p->same &&
           p->old.at[p->old.count - 1 - after] == p->new.at[p->new.count - 1 - after])
        after++;
    size_t length = line->count - (after - MW_MIN(after, most_after)) - p->same;
    mw_bytes text = {0};
    bool stored = MW_APPEND(&text, line->at + p->same, length) &&
                  (after > most_after || MW_PUSH(&text, '\n'));
    json_t *fields = json_pack(
        "{sosf}", "prompt", json_stringn_nocheck(p->prompt.at, p->prompt.count), "tolerance", 0.05);
    api_set(fields, "text", json_stringn_nocheck(stored ? text.at : "", stored ? text.count : 0));
    api_set(fields, "truncate", json_true());
    free(text.at);
    return fields;
}

void score_proposal(proposal *p, double old_logprob, double new_logprob) {
    const double scale = 10;
    p->signs[MODEL_GAIN] = tanh((new_logprob - old_logprob) / scale);
    p->signs[MODEL_LOGPROB] = tanh(new_logprob / (2 * scale));
    p->is_scored = isfinite(p->signs[MODEL_GAIN]);
}

double proposal_chance(const proposal *p) {
    double sum = 0;
    for (size_t i = 0; i < (p->is_scored ? SIGN_COUNT : MODEL_GAIN); i++)
        sum += WEIGHTS[p->is_scored][i] * p->signs[i];
    return 1 / (1 + exp(-sum));
}

/* Someone who has made a change twice in a row expects it on a line just below. */
double proposal_merit(const proposal *p) {
    const double *signs = p->signs, near_lines = 10;
    bool is_expected = signs[EXAMPLES] > 0 && signs[DISTANCE] <= log1p(near_lines) &&
                       !(signs[AGE] || signs[DECLINES] || signs[OTHER_FILE] || signs[PASSED_OVER] ||
                         signs[BREAKS_PATTERN]);
    return proposal_chance(p) / (is_expected ? 0.3 : 0.7);
}

/* Of one change's places, the first that is likely enough goes, so that none is left behind. */
proposal *best_proposal(proposals *found) {
    proposal *best = NULL;
    for (proposal *p = found->at; p < found->at + found->count; p++) {
        bool is_next = proposal_merit(p) >= 1;
        for (const proposal *earlier = found->at; earlier < p; earlier++)
            is_next &= earlier->key.change != p->key.change || proposal_merit(earlier) < 1;
        if (is_next && (!best || proposal_chance(p) > proposal_chance(best)))
            best = p;
    }
    return best;
}
