/* Bans, and phrases with a bias under 0. While one is partly matched, the loop may have to go back.
 * The rule's state is a reader of those phrases. */
#include "rules/sequence.h"

static bool applies(const mw_sequence *s) {
    return s->constraints->penalized;
}

static mw_status begin(void *reader, void *shared, mw_sequence *s) {
    (void)shared;
    s->row_users++;
    return mw_phrases_open(s->constraints->penalized, reader, s->work->error);
}

static void release(void *reader) {
    mw_reader_close(reader);
}

static mw_status follow(void *reader, mw_sequence *s) {
    mw_catch_up(reader, s);
    MW_ALLOCATED(mw_phrases_are_sound(reader), s->work->error);
    s->progress.is_undecided |= mw_phrases_are_pending(reader);
    return MW_OK;
}

/* A token that ends the text writes only a part of its bytes, so it is left to `judge`. */
static mw_status penalize(void *reader, mw_sequence *s, mw_next_tokens *next) {
    const mw_vocab *vocab = s->work->vocab;
    const mw_effects *effects = mw_phrases_effects(reader, vocab, next->range, next->typed);
    MW_ALLOCATED(effects, s->work->error);
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_choice choice = {vocab->sorted[effect->position], (uint32_t)next->typed, 0};
        size_t index = mw_weight_index(vocab, *next, effect->position);
        if (mw_logit(next->weights, index) > -INFINITY && !mw_preview(s, choice, false).finish)
            mw_add_to_logit(next->weights, index, effect->bias);
    }
    return MW_OK;
}

/* The end of the text ends a word too, which may complete a phrase. */
static mw_status judge(void *state, mw_sequence *s, const mw_addition *addition,
                       mw_verdict *verdict) {
    mw_reader *reader = state;
    double before = mw_phrases_bias(reader);
    bool allowed = mw_reader_read(reader, addition->text);
    *(addition->finish ? &verdict->own : &verdict->in_row) +=
        allowed ? mw_phrases_bias(reader) - before : -INFINITY;
    if (allowed && (addition->finish || verdict->is_last))
        verdict->own += mw_phrases_cut_bias(reader, addition->kept);
    mw_reader_back_to(reader, s->text.count);
    MW_ALLOCATED(mw_phrases_are_sound(reader), s->work->error);
    return MW_OK;
}

static double weigh(void *reader, const mw_sequence *s, mw_option option) {
    (void)s;
    return mw_phrases_weigh(reader, option.text);
}

const mw_rule mw_bans_rule = {.state_size = sizeof(mw_reader),
                              .applies = applies,
                              .begin = begin,
                              .release = release,
                              .follow = follow,
                              .penalize = penalize,
                              .judge = judge,
                              .weigh = weigh};
