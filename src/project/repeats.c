#include "project/repeats.h"

/* NULL if memory is short. */
static mw_follower *follower_of(mw_repeats *r, mw_token token) {
    if (!r->positions[token]) {
        if (!MW_PUSH(&r->followers, ((mw_follower){.token = token})))
            return NULL;
        r->positions[token] = (uint32_t)r->followers.count;
    }
    return &r->followers.at[r->positions[token] - 1];
}

static bool count_matches(mw_repeats *r, size_t kind) {
    for (const mw_match *match = r->matches.at; match < r->matches.at + r->matches.count; match++) {
        mw_follower *follower = follower_of(r, match->token);
        if (!follower)
            return false;
        if (match->run > follower->run[kind]) {
            follower->run[kind] = match->run;
            follower->count[kind] = 0;
        }
        if (match->run == follower->run[kind])
            follower->count[kind]++;
        r->at_least[kind][match->run]++;
    }
    for (size_t run = MW_LONGEST_RUN; run > 0; run--)
        r->at_least[kind][run] += r->at_least[kind][run + 1];
    r->matches.count = 0;
    return true;
}

bool mw_find_followers(mw_repeats *r, const mw_vocab *vocab, const mw_token *path, size_t length) {
    const mw_sources *s = r->sources;
    if (!r->positions && !(r->positions = calloc(vocab->size, sizeof *r->positions)))
        return false;
    while (r->followers.count)
        r->positions[r->followers.at[--r->followers.count].token] = 0;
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

static mw_repeat_feature class_of(uint32_t run) {
    static const uint32_t longest[] = {1, 2, 3, 5, 8, 15, MW_LONGEST_RUN};
    mw_repeat_feature own = MW_RUN_OF_1;
    while (run > longest[own])
        own++;
    return own;
}

void mw_repeat_features(const mw_repeats *r, const mw_follower *follower, double logprob,
                        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES]) {
    const double least_logprob = -20; /* so that a token which the model rules out stays finite */
    memset(features, 0, MW_SOURCE_KINDS * sizeof *features);
    for (size_t kind = 0; kind < MW_SOURCE_KINDS; kind++) {
        uint32_t run = follower->run[kind];
        if (!run)
            continue;
        double *own = features[kind];
        own[class_of(run)] = 1;
        own[MW_LOG_SHARE] = log((double)follower->count[kind] / r->at_least[kind][run]);
        own[MW_NO_RUN_IS_LONGER] = !r->at_least[kind][run + 1];
        own[MW_MODEL_LOGPROB] = fmax(logprob, least_logprob);
        own[MW_LOGPROB_AFTER_LONG_RUN] = class_of(run) > MW_RUN_OF_3 ? own[MW_MODEL_LOGPROB] : 0;
    }
}

/* The total is summed afresh, so that it does not depend on the order of the followers. */
static void favour_followers(const mw_repeats *r, mw_model_row *row) {
    const mw_row_loops *loops = &r->work->sampler->loops;
    for (const mw_follower *each = r->followers.at; each < r->followers.at + r->followers.count;
         each++) {
        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES], bias = 0;
        mw_repeat_features(r, each, mw_logit(row->logits, (size_t)each->token) - row->log_total,
                           features);
        for (size_t kind = 0; kind < MW_SOURCE_KINDS; kind++)
            for (size_t i = 0; i < MW_REPEAT_FEATURES; i++)
                bias += MW_REPEAT_WEIGHTS[i][kind] * features[kind][i];
        mw_add_to_logit(row->logits, (size_t)each->token, bias);
    }
    row->top = mw_logits_max(loops, row->logits);
    row->log_total = mw_logits_log_total(loops, row->logits, row->top);
}

static mw_status fetch(void *self, const mw_need *need, mw_model_row **row) {
    mw_repeats *r = self;
    if (row && mw_is_copy_of(&r->last, need)) {
        *row = &r->last.row;
        return MW_OK;
    }
    MW_TRY(r->model.fetch(r->model.self, need, row));
    if (!row)
        return MW_OK;
    MW_ALLOCATED(mw_find_followers(r, r->work->vocab, need->path, need->length), r->work->error);
    if (!r->followers.count)
        return MW_OK;
    MW_TRY(mw_copy_row(r->work, need, &r->last, row));
    favour_followers(r, *row);
    return MW_OK;
}

void mw_repeats_begin(mw_repeats *r, mw_work *work, const mw_sources *sources) {
    *r = (mw_repeats){.work = work, .model = work->rows, .sources = sources};
    work->rows = (mw_row_source){fetch, r};
}

void mw_repeats_release(mw_repeats *r) {
    free(r->last.row.logits.data);
    free(r->matches.at);
    free(r->positions);
    free(r->followers.at);
}
