/* Phrases with a bias over 0, in a row and among the covers. boost.h has the method. */
#include "questions/complete/state.h"

static void add_to_row(void *logits, mw_token token, double bias) {
    mw_add_to_logit(*(mw_logits *)logits, (size_t)token, bias);
}

mw_status mw_favour_in_row(mw_completion *c, mw_logits logits) {
    const mw_workspace *work = c->work;
    mw_boost *boost = &c->boost;
    bool begins = !boost->running;
    const mw_effects *effects =
        mw_phrases_effects(&c->favoured, work->vocab, mw_whole_vocab(work->vocab), 0);
    MW_ALLOCATED(effects &&
                     (!begins || mw_boost_begin(boost, c->path.at, c->path.count, mw_remaining(c))),
                 work->error);
    mw_boost_ends(boost, add_to_row, &logits);
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_token token = work->vocab->sorted[effect->place];
        if (mw_is_end(work, token))
            continue;
        add_to_row(&logits, token, effect->bias);
        mw_choice choice = {token, 0, mw_logit(logits, (size_t)token)};
        if (begins && effect->pending)
            MW_ALLOCATED(
                mw_boost_add(boost, &c->path, c->key, choice, (mw_cover){0, (size_t)token}),
                work->error);
    }
    if (begins)
        boost->best = mw_logits_max(&work->sampler->kernels, logits);
    if (begins && isfinite(boost->best))
        MW_TRY(mw_boost_run(boost));
    for (size_t i = 0; i < boost->hopefuls.count; i++)
        mw_add_to_logit(logits, boost->hopefuls.at[i].place.index,
                        log1p(boost->hopefuls.at[i].extra));
    boost->running = false;
    return MW_OK;
}

static mw_status add_covers(mw_completion *c, size_t index) {
    mw_search *search = &c->search;
    const mw_workspace *work = c->work;
    const mw_node *node = &search->nodes.at[index];
    uint32_t typed = (uint32_t)mw_typed_after(search, index);
    const mw_effects *effects = mw_phrases_effects(&c->favoured, work->vocab, node->range, typed);
    const mw_tokens *path = mw_search_path(search, index);
    MW_ALLOCATED(effects, work->error);
    MW_TRY(mw_search_edit(search, index));
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_cover cover = {index, effect->place - node->range.begin};
        mw_choice choice = {mw_cover_token(search, cover), typed, 0};
        choice.logprob = node->edited[cover.index] += effect->bias;
        c->choosing.raised |= effect->bias > 0 && choice.logprob > -INFINITY;
        if (effect->pending)
            MW_ALLOCATED(mw_boost_add(&c->boost, path, node->key, choice, cover), work->error);
    }
    mw_search_edited(search, index);
    c->boost.best = fmax(c->boost.best, node->best);
    return MW_OK;
}

mw_status mw_favour_covers(mw_completion *c) {
    mw_search *search = &c->search;
    mw_boost *boost = &c->boost;
    if (!boost->running) {
        const mw_prompt *prompt = search->prompt;
        double gain = search->gain + boost->gain;
        size_t context = c->work->engine->context;
        size_t room = context - MW_MIN(prompt->trunk + prompt->tail.count, context);
        MW_TRY(mw_search_explore(search, c->work->settings->tolerance * exp(-gain)));
        MW_ALLOCATED(
            mw_boost_begin(boost, prompt->ids.at, prompt->trunk, MW_MIN(room, mw_remaining(c))),
            c->work->error);
        for (size_t node = 0; node < search->nodes.count; node++)
            if (mw_cover_count(&search->nodes.at[node]))
                MW_TRY(add_covers(c, node));
    }
    MW_TRY(mw_boost_run(boost));
    for (const mw_hopeful *each = boost->hopefuls.at;
         each < boost->hopefuls.at + boost->hopefuls.count; each++) {
        search->nodes.at[each->place.node].edited[each->place.index] += log1p(each->extra);
        c->choosing.raised |= each->extra > 0;
    }
    for (size_t node = 0; node < search->nodes.count; node++)
        if (mw_cover_count(&search->nodes.at[node]))
            mw_search_edited(search, node);
    boost->running = false;
    return MW_OK;
}
