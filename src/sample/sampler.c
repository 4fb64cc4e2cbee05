#include "sample/sampler.h"

#include "base/limits.h"
#include "sample/infill.h"

mw_status mw_sampler_new(size_t vocab_size, mw_sampler **sampler, mw_error *error) {
    *sampler = NULL;
    if (vocab_size < 1 || vocab_size > MW_MAX_VOCAB)
        return mw_fail(error, MW_ERROR_LIMIT, "a row must have 1 to %d logits, got %zu",
                       MW_MAX_VOCAB, vocab_size);
    mw_sampler *made = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    made->loops = mw_best_loops();
    made->size = vocab_size;
    made->list.loops = &made->loops;
    made->copy = malloc(vocab_size * sizeof(double));
    made->counts = calloc(vocab_size, sizeof *made->counts);
    if (!made->copy || !made->counts || !mw_candidates_reserve(&made->list, vocab_size) ||
        !mw_blocks_init(&made->blocks, &made->loops, vocab_size)) {
        mw_sampler_free(made);
        return mw_no_memory(error);
    }
    *sampler = made;
    return MW_OK;
}

void mw_sampler_free(mw_sampler *sampler) {
    if (!sampler)
        return;
    free(sampler->copy);
    free(sampler->counts);
    mw_blocks_release(&sampler->blocks);
    mw_candidates_release(&sampler->list);
    free(sampler);
}

mw_status mw_sampler_edit(mw_sampler *sampler, const mw_settings *settings, mw_row row,
                          mw_history history, bool writable, mw_logits *logits, mw_error *error) {
    bool edits = mw_has_edits(settings, history.generated);
    bool wide = (row.type == MW_F64 || settings->float64) && !settings->hook;
    *logits = (mw_logits){(void *)row.data, sampler->size, wide};
    if (!edits && !writable && row.type == mw_as_row(*logits).type && (size_t)row.stride <= 1)
        return MW_OK;
    logits->data = sampler->copy;
    mw_logits_fill(*logits, row);
    return edits ? mw_apply_edits(settings, history, *logits, sampler->counts, error) : MW_OK;
}

static double scan(mw_sampler *sampler, mw_logits logits) {
    if (logits.wide)
        return mw_logits_max(&sampler->loops, logits);
    mw_blocks_scan(&sampler->blocks, logits.data, logits.count);
    return sampler->blocks.top;
}

/* Scans the row, and makes its maximum finite or fails. */
static mw_status scan_usable(mw_sampler *sampler, mw_logits *logits, mw_error *error) {
    double top = scan(sampler, *logits);
    if (top == -INFINITY)
        return mw_no_usable_logit(error);
    if (top == INFINITY) {
        mw_row row = mw_as_row(*logits);
        logits->data = sampler->copy;
        mw_logits_fill(*logits, row);
        mw_logits_share_infinity(*logits);
        scan(sampler, *logits);
    }
    return MW_OK;
}

/* Lists a scanned row: at least its top k, or with k of 0 all of it. */
static void gather(mw_sampler *sampler, mw_logits logits, size_t k) {
    if (!logits.wide) {
        mw_blocks_gather(&sampler->blocks, k, &sampler->list);
        return;
    }
    sampler->list.count = 0;
    for (size_t id = 0; id < logits.count; id++)
        mw_candidates_add(&sampler->list, (int32_t)id, mw_logit(logits, id));
}

static void list_kept(mw_sampler *sampler, const mw_settings *settings, mw_logits logits) {
    bool best = mw_takes_best(settings);
    size_t top = settings->top_n_sigma > 0 ? 0 : (size_t)settings->top_k; /* it sees all logits */
    gather(sampler, logits, best ? 1 : top);
    if (best)
        mw_candidates_keep_top(&sampler->list, 1);
    mw_candidates_cut(&sampler->list, settings);
}

void mw_sampler_rank(mw_sampler *sampler, mw_logits logits, size_t k) {
    scan(sampler, logits);
    gather(sampler, logits, k);
    mw_candidates_rank(&sampler->list, k);
}

static size_t gumbel_max(const mw_candidates *list, const mw_settings *settings, mw_row noise) {
    size_t best = 0;
    double best_score = -INFINITY, log_total = log(list->total);
    for (size_t i = 0; i < list->count; i++) {
        double score = mw_candidates_log_weight(list, settings, i) - log_total +
                       mw_row_value(noise, (size_t)list->ids[i]);
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

static mw_token pick_from_blocks(mw_sampler *sampler, const mw_settings *settings,
                                 mw_chance *chance) {
    if (mw_takes_best(settings))
        return mw_blocks_argmax(&sampler->blocks);
    bool two_temperatures =
        settings->top_p < 1 && mw_cutoff_temperature(settings) != settings->temperature;
    bool top_k = settings->top_k && settings->top_k < (double)sampler->size;
    if (top_k || two_temperatures || settings->float64 || mw_needs_whole_list(settings) ||
        chance->noise.data)
        return MW_NO_TOKEN;
    return mw_blocks_draw(&sampler->blocks, settings, &chance->random);
}

static mw_piece token_text(const void *vocab, int32_t id) {
    return mw_vocab_piece(vocab, id);
}

mw_status mw_sampler_pick(mw_sampler *sampler, const mw_settings *settings, mw_logits logits,
                          mw_chance chance, mw_token *token, mw_error *error) {
    MW_TRY(scan_usable(sampler, &logits, error));
    *token = logits.wide ? MW_NO_TOKEN : pick_from_blocks(sampler, settings, &chance);
    if (*token != MW_NO_TOKEN)
        return MW_OK;
    mw_candidates *list = &sampler->list;
    list_kept(sampler, settings, logits);
    if (settings->infill && !mw_infill_cut(list, token_text, chance.vocab))
        return MW_OK;
    if (chance.noise.data)
        mw_candidates_temper(list, settings);
    *token = chance.noise.data ? list->ids[gumbel_max(list, settings, chance.noise)]
                               : mw_candidates_draw(list, settings, &chance.random);
    return MW_OK;
}

mw_status mw_sampler_spread(mw_sampler *sampler, const mw_settings *settings, mw_logits logits,
                            double *logprobs, mw_error *error) {
    MW_TRY(scan_usable(sampler, &logits, error));
    list_kept(sampler, settings, logits);
    mw_candidates_temper(&sampler->list, settings);
    mw_candidates_spread(&sampler->list, settings, logprobs, sampler->size);
    return MW_OK;
}

/* Checks a caller's draw, and edits its row. */
static mw_status accept_draw(mw_sampler *sampler, const mw_settings *settings, const mw_draw *given,
                             mw_draw *draw, mw_logits *logits, mw_error *error) {
    MW_TRY(mw_read_sized(draw, sizeof *draw, given, "mw_draw", error));
    MW_TRY(mw_check_row(draw->row, error));
    if (draw->noise.data)
        MW_TRY(mw_check_row(draw->noise, error));
    if (!settings || settings->infill || settings->dry_multiplier || mw_has_phrases(settings) ||
        mw_rule_count(settings))
        return mw_fail(
            error, MW_ERROR_ARGUMENT,
            "a lone row needs settings, without infill, DRY, ban or rules: those need text");
    MW_TRY(mw_settings_check(settings, sampler->size, error));
    MW_TRY(mw_check_ids(draw->history, draw->history_length, sampler->size, "history", error));
    mw_history history = {draw->history, draw->history_length,
                          MW_MIN(draw->generated, draw->history_length), NULL};
    return mw_sampler_edit(sampler, settings, draw->row, history, false, logits, error);
}

mw_status mw_sampler_draw(mw_sampler *sampler, const mw_settings *settings, const mw_draw *draw,
                          mw_token *token, mw_error *error) {
    mw_draw checked;
    mw_logits logits;
    *token = MW_NO_TOKEN;
    MW_TRY(accept_draw(sampler, settings, draw, &checked, &logits, error));
    uint64_t seed = settings->seeded || mw_takes_best(settings) ? settings->seed : mw_random_seed();
    mw_chance chance = {{mw_mix(mw_mix(0, seed), checked.counter), 0}, checked.noise, NULL};
    return mw_sampler_pick(sampler, settings, logits, chance, token, error);
}

mw_status mw_sampler_filter(mw_sampler *sampler, const mw_settings *settings, const mw_draw *draw,
                            double *logprobs, mw_error *error) {
    mw_draw checked;
    mw_logits logits;
    MW_TRY(accept_draw(sampler, settings, draw, &checked, &logits, error));
    return mw_sampler_spread(sampler, settings, logits, logprobs, error);
}
