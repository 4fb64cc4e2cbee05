/* Bans, and phrases with a bias under 0.
 *
 * A checkpoint is the cursor, or a later token boundary at which none of them is partly matched.
 * Text before it cannot be part of one, so it may be streamed, and no rewind need pass it. What
 * rewinds have learned is about paths from the last checkpoint, so the next one forgets it. The
 * cursor is a checkpoint even inside a partial match, because typed text cannot be taken back; a
 * rewind to it must also scale the cover, which was drawn from the search and not from a row.
 *
 * A token that completes one by itself gets its factor in the row. Past a checkpoint, that would
 * hide how much the tokens before have lost, so there it waits until such a token has been drawn.
 */
#include "questions/complete/state.h"

void mw_set_checkpoint(mw_completion *c) {
    c->checkpoint = (mw_checkpoint){.mark = mw_output_mark(&c->output),
                                    .path = c->path.count,
                                    .key = c->key,
                                    .weight = c->weight,
                                    .before_cover = c->stage == MW_NEEDS_COVER};
    c->lessons.trail.count = c->lessons.learned.count = 0;
    c->rewinds_here = 0;
}

mw_status mw_rewind(mw_completion *c, double kept) {
    mw_error *error = c->work->error;
    size_t length = c->checkpoint.mark.text;
    if (++c->rewinds_here > MW_MAX_REWINDS)
        return mw_fail(error, MW_ERROR_DEAD_END,
                       "the model still writes a banned string after %d rewinds", MW_MAX_REWINDS);
    MW_ALLOCATED(mw_lessons_learn(&c->lessons, &kept), error);
    c->rewinds++;
    mw_output_rewind(&c->output, c->checkpoint.mark);
    mw_reader_back_to(&c->shunned, length);
    mw_reader_back_to(&c->favoured, length);
    if (c->guide.work)
        mw_guide_back_to(&c->guide, length);
    c->path.count = c->checkpoint.path;
    c->key = c->checkpoint.key;
    c->weight = c->checkpoint.weight;
    if (!c->checkpoint.before_cover)
        return MW_OK;
    c->stage = MW_NEEDS_COVER;
    return mw_search_scale(&c->search, c->choosing.cover, kept);
}

/* ---- Factors that are known beforehand ---- */

/* A token that ends the text writes only a part of its bytes, so it is judged alone. */
static bool ends_text(const mw_completion *c, mw_choice choice) {
    return mw_is_end(c->work, choice.token) || mw_output_foresee(&c->output, choice, false).stops;
}

/* `weights` has one for each token, or for each place in the range. */
static mw_status apply_effects(mw_completion *c, mw_range range, size_t typed, mw_logits weights) {
    const mw_vocab *vocab = c->work->vocab;
    const mw_effects *effects = mw_phrases_effects(&c->shunned, vocab, range, typed);
    MW_ALLOCATED(effects, c->work->error);
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_choice choice = {vocab->sorted[effect->place], (uint32_t)typed, 0};
        if (!ends_text(c, choice))
            mw_add_to_logit(weights, typed ? effect->place - range.begin : (size_t)choice.token,
                            effect->bias);
    }
    return MW_OK;
}

static bool row_is_judged(const mw_completion *c) {
    return (c->path.count == c->checkpoint.path && !c->checkpoint.before_cover) ||
           mw_lessons_have_judged(&c->lessons, c->key, MW_NO_TOKEN);
}

mw_status mw_shun_in_row(mw_completion *c, mw_logits logits) {
    mw_lessons_scale_row(&c->lessons, c->key, logits);
    if (!c->shunned.state || !row_is_judged(c))
        return MW_OK;
    return apply_effects(c, mw_whole_vocab(c->work->vocab), 0, logits);
}

mw_status mw_shun_in_covers(mw_completion *c, size_t index) {
    const mw_node *node = &c->search.nodes.at[index];
    if (!c->shunned.state)
        return MW_OK;
    MW_TRY(mw_search_edit(&c->search, index));
    MW_TRY(apply_effects(c, node->range, mw_typed_after(&c->search, index),
                         (mw_logits){node->edited, mw_cover_count(node), true}));
    mw_search_edited(&c->search, index);
    return MW_OK;
}

/* ---- Judging a draw ---- */

/* Log factors: for the token's bytes, and for the end of the text, which ends a word. */
typedef struct {
    double bytes, end;
    bool ends_text;
} toll;

static bool completes_rule(mw_completion *c, mw_text text) {
    mw_reader *reader = &c->guide.reader;
    size_t length = reader->length;
    char next;
    if (!reader->state)
        return false;
    bool completes = mw_reader_read(reader, text) && mw_reader_may_end(reader) &&
                     !mw_reader_next_bytes(reader, NULL, NULL, &next, 1);
    mw_reader_back_to(reader, length);
    return completes;
}

static toll toll_of(mw_completion *c, mw_choice choice, bool ends, bool is_last) {
    mw_reader *reader = &c->shunned;
    ends = ends || mw_is_end(c->work, choice.token);
    mw_sequel sequel = mw_output_foresee(&c->output, choice, ends);
    toll own = {.ends_text = ends || sequel.stops};
    if (!reader->state)
        return own;
    size_t length = reader->length;
    double before = mw_phrases_bias(reader);
    own.bytes = mw_reader_read(reader, sequel.text) ? mw_phrases_bias(reader) - before : -INFINITY;
    if (own.bytes > -INFINITY && (own.ends_text || is_last || completes_rule(c, sequel.text)))
        own.end = mw_phrases_cut_bias(reader, sequel.kept);
    mw_reader_back_to(reader, length);
    return own;
}

/* A factor that the draw did not know of lets it stand with that chance. */
static bool survives(const mw_completion *c, double log_factor, uint64_t salt) {
    const mw_settings *settings = c->work->settings;
    mw_random random = {mw_mix(mw_mix(~c->stream, c->key.plain), c->rewinds), salt};
    return log_factor >= 0 || (!mw_takes_best(settings) &&
                               settings->temperature * log(mw_uniform(&random)) < log_factor);
}

/* What only this token owes, unless it has been charged already. */
static double own_factor(mw_completion *c, mw_key before, mw_token token, toll own) {
    double factor = own.end + (own.ends_text ? own.bytes : 0);
    if (mw_lessons_have_judged(&c->lessons, before, token))
        factor = 0;
    if (factor < 0 || !c->skips)
        return factor;
    c->skips--;
    return -INFINITY;
}

static mw_status learn(mw_completion *c, mw_key before, mw_token token, double factor) {
    MW_ALLOCATED(mw_phrases_are_sound(&c->shunned) &&
                     MW_PUSH(&c->lessons.learned, ((mw_lesson){before, token, factor, true})),
                 c->work->error);
    return MW_OK;
}

static mw_status judge_row(mw_completion *c, mw_logits logits) {
    const mw_kernels *kernels = &c->work->sampler->kernels;
    double before = mw_logits_mass(kernels, logits);
    MW_TRY(apply_effects(c, mw_whole_vocab(c->work->vocab), 0, logits));
    MW_TRY(learn(c, c->key, MW_NO_TOKEN, 0));
    return mw_rewind(c, isfinite(before) ? mw_logits_mass(kernels, logits) - before : 0);
}

mw_status mw_judge_token(mw_completion *c, mw_logits logits, mw_token token, bool ends,
                         bool *stands) {
    toll own = toll_of(c, (mw_choice){.token = token}, ends, mw_remaining(c) == 1);
    *stands = own.ends_text || row_is_judged(c) || survives(c, own.bytes, 0);
    if (!*stands)
        return judge_row(c, logits);
    /* The token's share matters only if a rewind could scale what came before it. */
    mw_tried drawn = {c->key, token, 0, -INFINITY};
    if (c->lessons.trail.count || c->checkpoint.before_cover)
        drawn = mw_tried_from(&c->work->sampler->kernels, c->key, logits, token);
    double factor = own_factor(c, c->key, token, own);
    *stands = survives(c, factor, 1);
    if (*stands) {
        MW_ALLOCATED(MW_PUSH(&c->lessons.trail, drawn), c->work->error);
        return MW_OK;
    }
    MW_TRY(learn(c, c->key, token, factor));
    return mw_rewind(c, mw_log_add(drawn.others, drawn.own + factor));
}

mw_status mw_judge_cover(mw_completion *c, bool *stands) {
    const mw_search *search = &c->search;
    mw_cover cover = c->choosing.cover;
    mw_key before = search->nodes.at[cover.node].key;
    mw_choice choice = {mw_cover_token(search, cover), (uint32_t)mw_typed_after(search, cover.node),
                        0};
    *stands = true;
    if (!mw_new_text(c->work->vocab, choice.token, choice.typed).length)
        return MW_OK;
    toll own = toll_of(c, choice, false, c->work->settings->max_tokens == 1);
    double factor = own_factor(c, before, choice.token, own);
    *stands = survives(c, factor, 2);
    if (*stands)
        return MW_OK;
    MW_TRY(learn(c, before, choice.token, factor));
    return mw_rewind(c, factor);
}
