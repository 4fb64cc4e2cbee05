#include "questions/complete/attempts.h"

/* The covers or the tokens that an attempt draws from next. */
typedef struct {
    mw_key key;
    mw_logits logprobs;
    const uint32_t *mask;
    bool may_end; /* so nothing is dead: what the mask refuses ends the text */
} crossing;

static void remove_refused(crossing at) {
    for (size_t id = 0; !at.may_end && id < at.logprobs.count; id++)
        if (!mw_mask_has(at.mask, id))
            mw_set_logit(at.logprobs, id, -INFINITY);
}

static mw_status start_again(mw_attempts *a, mw_key key, double kept) {
    const mw_workspace *work = a->search.work;
    MW_ALLOCATED(MW_PUSH(&a->lessons.learned, ((mw_lesson){key, MW_NO_TOKEN, 0, true})) &&
                     mw_lessons_learn(&a->lessons, &kept),
                 work->error);
    a->path.count = a->steps = 0;
    a->failures++;
    mw_reader_back_to(a->reader, 0);
    double budget = work->settings->budget;
    if (kept == -INFINITY || (budget && (double)a->failures >= budget))
        a->outcome = MW_ATTEMPTS_SPENT;
    return MW_OK;
}

/* `*id` is MW_NO_TOKEN if the attempt has failed. */
static mw_status draw(mw_attempts *a, crossing at, mw_token *id) {
    const mw_kernels *kernels = a->search.list.kernels;
    mw_random random = {mw_mix(mw_mix(a->stream, at.key.plain), a->failures), 0};
    if (mw_lessons_have_judged(&a->lessons, at.key, MW_NO_TOKEN))
        remove_refused(at);
    mw_lessons_scale_row(&a->lessons, at.key, at.logprobs);
    double top = mw_logits_max(kernels, at.logprobs);
    *id = MW_NO_TOKEN;
    if (top == -INFINITY)
        return start_again(a, at.key, -INFINITY);
    double total =
        mw_weigh_doubles(kernels, at.logprobs.data, at.logprobs.count, top, 1, a->weights);
    size_t drawn = mw_draw_by_weight(a->weights, at.logprobs.count, total, &random);
    if (!at.may_end && !mw_mask_has(at.mask, drawn)) {
        remove_refused(at);
        return start_again(a, at.key, mw_logits_mass(kernels, at.logprobs) - top - log(total));
    }
    *id = (mw_token)drawn;
    MW_ALLOCATED(MW_PUSH(&a->lessons.trail, mw_tried_from(kernels, at.key, at.logprobs, *id)),
                 a->search.work->error);
    return MW_OK;
}

/* ---- The cover ---- */

typedef struct {
    uint32_t *mask;
    size_t first; /* a cover's id, less its place in the sorted vocabulary */
} cover_masking;

static void mask_cover(void *user, size_t place, bool allowed) {
    const cover_masking *m = user;
    if (allowed)
        mw_mask_add(m->mask, m->first + place);
}

static mw_status list_covers(mw_attempts *a) {
    mw_search *search = &a->search;
    const mw_workspace *work = search->work;
    MW_TRY(mw_search_explore(search, work->settings->tolerance * exp(-search->gain)));
    MW_TRY(mw_search_list(search, true));
    if (!search->list.count)
        return mw_search_dead_end(search);
    for (size_t i = 0; i < search->nodes.count; i++)
        a->cover_count += mw_cover_count(&search->nodes.at[i]);
    a->covers = malloc((a->cover_count + 1) * sizeof(double));
    a->cover_mask = calloc(mw_mask_words(a->cover_count) + 1, sizeof(uint32_t));
    MW_ALLOCATED(a->covers && a->cover_mask, work->error);
    mw_candidates_cut(&search->list, work->settings);
    mw_candidates_temper(&search->list, work->settings);
    mw_candidates_spread(&search->list, work->settings, a->covers, a->cover_count);
    for (size_t i = 0, id = 0; i < search->nodes.count;
         id += mw_cover_count(&search->nodes.at[i++])) {
        mw_range range = search->nodes.at[i].range;
        mw_reader_scan(a->reader, work->vocab, range, mw_typed_after(search, i), mask_cover,
                       &(cover_masking){a->cover_mask, id - range.begin});
    }
    return MW_OK;
}

static mw_status make_room(mw_attempts *a) {
    const mw_workspace *work = a->search.work;
    if (a->search.prompt->tail.count)
        MW_TRY(list_covers(a));
    size_t size = MW_MAX(work->vocab->size, a->cover_count);
    a->row = malloc(size * sizeof(double));
    a->weights = malloc(size * sizeof(double));
    a->mask = malloc(mw_mask_words(work->vocab->size) * sizeof(uint32_t));
    MW_ALLOCATED(a->row && a->weights && a->mask, work->error);
    return MW_OK;
}

static mw_status start_from(mw_attempts *a, size_t node) {
    const mw_tokens *path = mw_search_path(&a->search, node);
    MW_ALLOCATED(MW_APPEND(&a->path, path->at, path->count), a->search.work->error);
    a->key = a->search.nodes.at[node].key;
    return MW_OK;
}

static mw_status add_token(mw_attempts *a, mw_token token, size_t typed) {
    const mw_workspace *work = a->search.work;
    mw_text text = mw_new_text(work->vocab, token, typed);
    bool is_step = !typed || text.length;
    if (is_step && mw_is_end(work, token))
        a->outcome = MW_ATTEMPT_CUT;
    else
        mw_reader_read(a->reader, text);
    MW_ALLOCATED(MW_PUSH(&a->path, token), work->error);
    a->key = mw_key_after(a->key, &token, 1);
    a->steps += is_step;
    return MW_OK;
}

static mw_status draw_cover(mw_attempts *a) {
    mw_token id;
    if (!a->cover_count)
        return start_from(a, 0);
    memcpy(a->row, a->covers, a->cover_count * sizeof(double));
    crossing at = {
        {0, 0}, {a->row, a->cover_count, true}, a->cover_mask, mw_reader_may_end(a->reader)};
    MW_TRY(draw(a, at, &id));
    if (id == MW_NO_TOKEN)
        return MW_OK;
    if (!mw_mask_has(a->cover_mask, (size_t)id)) {
        a->outcome = MW_ATTEMPT_ENDED;
        return MW_OK;
    }
    mw_cover cover = mw_search_listed(&a->search, id);
    MW_TRY(start_from(a, cover.node));
    return add_token(a, mw_cover_token(&a->search, cover), mw_typed_after(&a->search, cover.node));
}

/* ---- Later tokens ---- */

static mw_status draw_token(mw_attempts *a) {
    const mw_workspace *work = a->search.work;
    const mw_vocab *vocab = work->vocab;
    mw_model_row *row;
    mw_logits logits;
    mw_token token;
    bool goes_on = mw_rule_mask(work, a->reader, a->mask);
    crossing at = {a->key, {a->row, vocab->size, true}, a->mask, mw_reader_may_end(a->reader)};
    if (!goes_on && at.may_end)
        a->outcome = MW_ATTEMPT_ENDED;
    else if ((double)a->steps >= work->settings->max_tokens ||
             a->path.count >= work->engine->context)
        a->outcome = MW_ATTEMPT_CUT;
    if (a->outcome != MW_ATTEMPTING)
        return MW_OK;
    MW_TRY(mw_fetch(work, &(mw_need){.path = a->path.at, a->path.count, a->key}, &row));
    mw_history history = {a->path.at, a->path.count, a->steps, vocab};
    MW_TRY(mw_sampler_edit(work->sampler, work->settings, mw_as_row(row->logits), history, false,
                           &logits, work->error));
    if (mw_sampler_spread(work->sampler, work->settings, logits, a->row, NULL) != MW_OK)
        return start_again(a, a->key, -INFINITY);
    MW_TRY(draw(a, at, &token));
    if (token == MW_NO_TOKEN)
        return MW_OK;
    if (!mw_rule_refuses(work, a->mask, token))
        return add_token(a, token, 0);
    a->outcome = MW_ATTEMPT_ENDED;
    return MW_OK;
}

mw_status mw_attempts_run(mw_attempts *a) {
    if (!a->mask)
        MW_TRY(make_room(a));
    while (a->outcome == MW_ATTEMPTING)
        MW_TRY(a->path.count ? draw_token(a) : draw_cover(a));
    return MW_OK;
}

void mw_attempts_release(mw_attempts *a) {
    mw_search_release(&a->search);
    mw_lessons_release(&a->lessons);
    free(a->path.at);
    free(a->covers);
    free(a->row);
    free(a->weights);
    free(a->cover_mask);
    free(a->mask);
}
