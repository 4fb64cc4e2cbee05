/* log M(prompt + text) - log M(prompt), where M is the trunk's probability times the weight of its
 * covers. The tokens that the two trunks share cancel, and are never scored. M must not depend on
 * where a text is cut, or scores would not add up. */
#include "questions/score/whole.h"

#include "search/explore.h"
#include "text/encode.h"

/* ---- Set-up ---- */

static mw_status split_joined(const mw_work *work, const mw_request *request, mw_prompt *prompt) {
    MW_TRY(mw_check_text(request->continuation, request->continuation_length, "the text to score",
                         work->error));
    mw_bytes joined = {0};
    mw_status status =
        MW_APPEND(&joined, request->text, request->text_length) &&
                MW_APPEND(&joined, request->continuation, request->continuation_length)
            ? mw_prompt_split(work, request->ids, request->id_count, joined.at, joined.count,
                              prompt)
            : mw_no_memory(work->error);
    free(joined.at);
    return status;
}

static size_t shared_trunk(const mw_prompt *a, const mw_prompt *b) {
    return mw_common_tokens(a->ids.at, a->trunk, b->ids.at, b->trunk);
}

/* A first token has a probability only after BOS. So `auto` puts BOS before every text; and `off`
 * shows it to the model for that token alone, which matters only where the token does not cancel.
 */
static mw_status choose_start(const mw_work *work, const mw_request *request, mw_prompt *before,
                              mw_score_setup *own) {
    mw_token bos = mw_vocab_bos(work->vocab);
    bool always = work->settings->bos < 0 && !request->id_count && bos != MW_NO_TOKEN;
    bool lacks_trunk = !shared_trunk(before, &own->joined);
    bool added = before->added_bos || own->joined.added_bos;
    if (!always && !lacks_trunk && !added)
        return MW_OK;
    MW_TRY(mw_prompt_start_with_bos(work, before));
    MW_TRY(mw_prompt_start_with_bos(work, &own->joined));
    own->hides_bos = !work->settings->bos && own->joined.added_bos;
    return MW_OK;
}

mw_status mw_score_set_up(const mw_work *work, const mw_request *request, mw_prompt *prompt,
                          mw_score_setup *own) {
    mw_prompt *prompts[MW_SIDES] = {prompt, &own->joined};
    MW_TRY(mw_prompt_split(work, request->ids, request->id_count, request->text,
                           request->text_length, prompts[MW_BEFORE]));
    MW_TRY(split_joined(work, request, prompts[MW_AFTER]));
    MW_TRY(choose_start(work, request, prompts[MW_BEFORE], own));
    own->shared = shared_trunk(prompts[MW_BEFORE], prompts[MW_AFTER]);
    for (size_t side = MW_SIDES; side-- > 0;) { /* the longer first, for its count in a refusal */
        MW_ALLOCATED(MW_APPEND(&own->trunks[side], prompts[side]->ids.at, prompts[side]->trunk),
                     work->error);
        MW_TRY(mw_prompt_fit(work, prompts[side], 0));
    }
    unsigned notes = own->joined.notes;
    if (notes & MW_NOTE_TRUNCATED)
        notes = (notes & ~(unsigned)MW_NOTE_TRUNCATED) | MW_NOTE_WINDOWED;
    prompt->notes |= notes;
    return MW_OK;
}

void mw_score_release_setup(mw_score_setup *own) {
    mw_prompt_release(&own->joined);
    free(own->trunks[MW_BEFORE].at);
    free(own->trunks[MW_AFTER].at);
}

/* ---- The job ---- */

/* Paths start with BOS, but the model sees it only before a first token. */
static mw_status fetch_without_bos(void *state, const mw_need *need, mw_model_row **row) {
    const mw_score_state *s = state;
    mw_need bare = *need;
    if (need->length > 1) {
        bare.path++;
        bare.length--;
        bare.key = mw_key_after(s->sides->search.work->empty_path, bare.path, bare.length);
    }
    return s->with_bos.fetch(s->with_bos.self, &bare, row);
}

mw_status mw_score_begin(mw_score_state *s, mw_work *work, const mw_prompt *prompt,
                         const mw_score_setup *own) {
    const mw_prompt *prompts[MW_SIDES] = {prompt, &own->joined};
    if (own->hides_bos) {
        s->with_bos = work->rows;
        work->rows = (mw_row_source){fetch_without_bos, s};
    }
    for (size_t i = 0; i < MW_SIDES; i++) {
        mw_score_side *side = &s->sides[i];
        side->chain =
            (mw_chain){.ids = own->trunks[i].at, .next = own->shared, .end = own->trunks[i].count};
        side->search = (mw_search){.work = work, .prompt = prompts[i], .how.ask = MW_ASK_DRAW};
        MW_TRY(mw_search_begin(&side->search));
    }
    return MW_OK;
}

/* An empty tail's only cover is the trunk. */
static mw_totals side_totals(const mw_score_side *side) {
    return side->search.prompt->tail.count ? mw_search_totals(&side->search)
                                           : (mw_totals){0, -INFINITY};
}

static mw_status run_side(mw_score_side *side) {
    const mw_work *work = side->search.work;
    MW_TRY(mw_chain_run(work, &side->chain));
    if (!side->search.prompt->tail.count)
        return MW_OK;
    return mw_search_explore(&side->search, work->settings->tolerance);
}

mw_status mw_score_run(mw_score_state *s) {
    mw_score_side *before = &s->sides[MW_BEFORE], *after = &s->sides[MW_AFTER];
    MW_TRY(run_side(before));
    mw_status status = run_side(after);
    /* Text that cannot follow is an answer, not a failure. */
    if (status != MW_OK && (status != MW_ERROR_DEAD_END || !after->search.nodes.at[0].opened))
        return status;
    s->logprob = after->chain.logprob + side_totals(after).found -
                 (before->chain.logprob + side_totals(before).found);
    if (isnan(s->logprob) || s->logprob == INFINITY)
        return mw_search_dead_end(&before->search);
    s->unexplored = fmax(mw_unexplored(side_totals(before)), mw_unexplored(side_totals(after)));
    return MW_OK;
}

void mw_score_release(mw_score_state *s) {
    for (size_t i = 0; i < MW_SIDES; i++) {
        mw_search_release(&s->sides[i].search);
        free(s->sides[i].chain.window.at);
    }
}
