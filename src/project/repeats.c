#include "project/repeats.h"

/* In nats: a run of 1, 2, 3, 4 or 5, 6 to 8, 9 to 15, and more; the log of the token's share of
 * what followed such a run; no run is longer; the model's log-probability; that again for a run
 * over 3. */
static const double WEIGHTS[MW_SOURCE_KINDS][MW_REPEAT_FEATURES] = {
    {-0.39, -0.08, 0.29, 0.09, 0.08, 0.59, 2.22, 0.12, 0.50, -0.30, -0.13},
    {0.00, -0.02, -0.15, -0.14, 0.71, 1.58, 1.98, 0.35, 0.30, -0.35, -0.15}};

static bool count_matches(mw_repeats *r, size_t kind) {
    for (const mw_match *match = r->matches.at; match < r->matches.at + r->matches.count; match++) {
        uint32_t *place = &r->places[match->token];
        if (!*place && !MW_PUSH(&r->followers, ((mw_follower){.token = match->token})))
            return false;
        *place = *place ? *place : (uint32_t)r->followers.count;
        mw_follower *follower = &r->followers.at[*place - 1];
        if (match->run > follower->run[kind])
            follower->count[kind] = 0;
        follower->run[kind] = MW_MAX(follower->run[kind], match->run);
        follower->count[kind] += match->run == follower->run[kind];
        r->at_least[kind][match->run]++;
    }
    for (size_t run = MW_LONGEST_RUN; run > 0; run--)
        r->at_least[kind][run] += r->at_least[kind][run + 1];
    r->matches.count = 0;
    return true;
}

bool mw_find_followers(mw_repeats *r, const mw_vocab *vocab, const mw_token *path, size_t length) {
    const mw_sources *s = r->sources;
    if (!r->places && !(r->places = calloc(vocab->size, sizeof *r->places)))
        return false;
    while (r->followers.count)
        r->places[r->followers.at[--r->followers.count].token] = 0;
    memset(r->at_least, 0, sizeof r->at_least);
    r->matches.count = 0;
    if (!mw_scan_runs(&s->above, path, length, &r->matches) ||
        !mw_scan_runs(&s->below, path, length, &r->matches) || !count_matches(r, MW_IN_FILE))
        return false;
    const mw_project_file *stale =
        mw_project_find(s->project, (mw_text){s->filename.at, s->filename.count});
    return !s->project || (mw_runs_find(&s->project->runs, path, length,
                                        stale ? stale->tokens : (mw_range){0}, &r->matches) &&
                           count_matches(r, MW_ELSEWHERE));
}

void mw_repeat_features(const mw_repeats *r, const mw_follower *follower, double logprob,
                        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES]) {
    static const uint32_t longest[MW_RUN_CLASSES] = {1, 2, 3, 5, 8, 15, MW_LONGEST_RUN};
    const double least_logprob = -20;
    memset(features, 0, MW_SOURCE_KINDS * sizeof *features);
    for (size_t kind = 0; kind < MW_SOURCE_KINDS; kind++) {
        uint32_t run = follower->run[kind], own = 0;
        if (!run)
            continue;
        while (run > longest[own])
            own++;
        double *more = features[kind] + MW_RUN_CLASSES;
        features[kind][own] = 1;
        more[0] = log((double)follower->count[kind] / r->at_least[kind][run]);
        more[1] = !r->at_least[kind][run + 1];
        more[2] = fmax(logprob, least_logprob);
        more[3] = run > 3 ? more[2] : 0;
    }
}

/* The total is summed afresh, so that it does not depend on the order of the followers. */
void mw_favour_followers(const mw_repeats *r, const mw_kernels *kernels, mw_model_row *row) {
    for (const mw_follower *each = r->followers.at; each < r->followers.at + r->followers.count;
         each++) {
        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES], bias = 0;
        mw_repeat_features(r, each, mw_logit(row->logits, (size_t)each->token) - row->log_total,
                           features);
        for (size_t kind = 0; kind < MW_SOURCE_KINDS; kind++)
            for (size_t i = 0; i < MW_REPEAT_FEATURES; i++)
                bias += WEIGHTS[kind][i] * features[kind][i];
        mw_add_to_logit(row->logits, (size_t)each->token, bias);
    }
    row->top = mw_logits_max(kernels, row->logits);
    row->log_total = mw_logits_log_total(kernels, row->logits, row->top);
}

void mw_repeats_release(mw_repeats *r) {
    free(r->matches.at);
    free(r->places);
    free(r->followers.at);
}
