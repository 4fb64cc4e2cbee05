#include "questions/complete/guide.h"

#include "questions/complete/mask.h"
#include "text/utf8.h"

enum {
    MOST_FORCED = 1024 /* bytes at a time, since a rule may force text without end */
};

mw_status mw_guide_begin(mw_guide *g) {
    const mw_rules *rules = &g->watch->rules;
    g->mask = malloc(mw_mask_words(g->work->vocab->size) * sizeof *g->mask);
    MW_ALLOCATED(g->mask && MW_RESERVE(&g->ahead, 1) &&
                     MW_APPEND(&g->ahead, g->prompt->tail.at, g->prompt->tail.count),
                 g->work->error);
    g->typed = g->ahead.count;
    g->result->ruling = mw_option_count(&rules->list) ? MW_RULE_EXACT : MW_RULE_MASKED;
    return rules->recognizer.start ? mw_reader_open(&g->reader, &rules->recognizer, g->work->error)
                                   : MW_OK;
}

static void end_search(mw_guide *g) {
    mw_weighing_release(&g->weighing);
    mw_spellings_release(&g->spellings);
    mw_list_release(&g->list);
    mw_search_release(&g->search);
    mw_prompt_release(&g->sequel);
    free(g->choosing.race.entries.at);
    g->choosing = (mw_choosing){0};
    g->sequel = (mw_prompt){0};
}

void mw_guide_release(mw_guide *g) {
    end_search(g);
    mw_attempts_release(&g->attempts);
    mw_reader_close(&g->reader);
    free(g->decided.at);
    free(g->mask);
    free(g->ahead.at);
}

/* ---- Text ---- */

static void follow_json(mw_guide *g, mw_text text) {
    for (size_t at = 0; at < text.length; at++) {
        g->json = mw_in_json_after(g->json, text.bytes[at]);
        g->has_looked_for_list &= g->json.inside;
    }
}

void mw_guide_read(mw_guide *g, mw_text text) {
    if (g->reader.state)
        mw_reader_read(&g->reader, text);
    follow_json(g, text);
    g->stage = MW_GUIDE_LOOK;
}

void mw_guide_back_to(mw_guide *g, size_t length) {
    mw_reader_back_to(&g->reader, length);
    g->stage = MW_GUIDE_LOOK;
}

static mw_status decide(mw_guide *g, const mw_token *ids, size_t count) {
    size_t spelled = 0;
    for (size_t i = 0; i < count; i++)
        spelled += mw_spelled_length(g->work->vocab, ids[i]);
    spelled = MW_MIN(spelled, g->ahead.count);
    memmove(g->ahead.at, g->ahead.at + spelled, g->ahead.count -= spelled);
    g->typed -= MW_MIN(spelled, g->typed);
    MW_ALLOCATED(MW_APPEND(&g->decided, ids, count), g->work->error);
    return MW_OK;
}

static mw_status split_ahead(mw_guide *g, const mw_tokens *path) {
    mw_prompt_release(&g->sequel);
    g->sequel = (mw_prompt){0};
    return mw_prompt_continue(g->work, path, (mw_text){g->ahead.at, g->ahead.count}, &g->sequel);
}

/* The text has ended, so the tokenizer's own path will do for the rest of it. */
static mw_status end_with_ahead(mw_guide *g, const mw_tokens *path) {
    g->stage = MW_GUIDE_END;
    if (g->ahead.count == g->typed)
        return MW_OK;
    MW_TRY(split_ahead(g, path));
    return decide(g, g->sequel.ids.at + path->count, g->sequel.ids.count - path->count);
}

/* ---- Looking at the rule ---- */

/* A ban may have to take tokens back, and a phrase needs their rows. */
static bool may_skip_rows(const mw_guide *g) {
    return !g->shunned->state && !g->favoured->state;
}

static mw_status read_forced(mw_guide *g) {
    size_t start = g->ahead.count;
    MW_ALLOCATED(MW_RESERVE(&g->ahead, start + MOST_FORCED), g->work->error);
    size_t count = mw_reader_read_forced(&g->reader, g->ahead.at + start, MOST_FORCED);
    size_t cut = mw_utf8_unfinished(g->ahead.at + start, count);
    mw_reader_back_to(&g->reader, g->reader.length - cut);
    g->ahead.count += count - cut;
    follow_json(g, (mw_text){g->ahead.at + start, count - cut});
    if (!g->work->settings->json_schema.at || !g->json.inside || g->json.escaped ||
        g->has_looked_for_list)
        return MW_OK;
    g->has_looked_for_list = true;
    return mw_list_gather(&g->list, &g->reader, g->work->vocab, true, g->work->error);
}

static mw_status look(mw_guide *g, const mw_tokens *path) {
    if (may_skip_rows(g))
        MW_TRY(read_forced(g));
    if (!mw_rule_mask(g->work, &g->reader, g->mask) && mw_reader_may_end(&g->reader))
        return end_with_ahead(g, path);
    g->stage = mw_option_count(&g->list) ? MW_GUIDE_LIST : MW_GUIDE_COVER;
    if (g->stage == MW_GUIDE_COVER && g->ahead.count == g->typed) {
        g->ahead.count = g->typed = 0; /* the prompt's own cover is the loop's to draw */
        g->stage = MW_GUIDE_DRAW;
        return MW_OK;
    }
    MW_TRY(split_ahead(g, path));
    return decide(g, g->sequel.ids.at + path->count, g->sequel.trunk - path->count);
}

/* ---- Searching on from what is decided ---- */

static mw_status begin_search(mw_guide *g, const mw_prompt *prompt, size_t generated) {
    g->search = (mw_search){.work = g->work,
                            .prompt = prompt,
                            .how.ask = MW_ASK_EACH,
                            .edits = true,
                            .goes_on = true,
                            .generated = generated,
                            .beyond = MW_LIST_REACH};
    return mw_search_begin(&g->search);
}

static mw_status begin_weighing(mw_guide *g, bool whole, size_t generated) {
    mw_weighing *w = &g->weighing;
    if (!whole)
        MW_TRY(mw_spellings_build(&g->spellings, g->work, &g->sequel, &g->list));
    MW_TRY(begin_search(g, whole ? g->prompt : &g->sequel, generated));
    *w = (mw_weighing){.search = &g->search,
                       .list = whole ? &g->watch->rules.list : &g->list,
                       .spellings = whole ? &g->watch->spellings : &g->spellings};
    MW_TRY(mw_weighing_begin(w));
    for (size_t option = 0; option < mw_option_count(w->list); option++) {
        mw_text text = mw_string_at(&w->list->texts, option);
        w->lead[option] = mw_phrases_weigh(g->shunned, text) + mw_phrases_weigh(g->favoured, text);
    }
    mw_weighing_prepare_draw(w, mw_mix(g->stream, g->search.nodes.at[0].key.plain));
    return MW_OK;
}

static mw_status weigh_options(mw_guide *g, bool whole, size_t generated, size_t *option) {
    mw_weighing *w = &g->weighing;
    if (!w->search)
        MW_TRY(begin_weighing(g, whole, generated));
    MW_TRY(mw_weighing_run(w));
    MW_TRY(mw_weighing_draw(w, mw_mix(g->stream, g->search.nodes.at[0].key.plain), option));
    if (!w->top || !w->proven)
        g->result->unexplored = fmax(g->result->unexplored,
                                     mw_unexplored((mw_totals){w->total_found, w->total_unopened}));
    return MW_OK;
}

static mw_status choose_option(mw_guide *g, const mw_tokens *path, size_t generated) {
    bool whole = !mw_option_count(&g->list);
    const mw_list *list = whole ? &g->watch->rules.list : &g->list;
    size_t option = 0;
    if (mw_option_count(list) > 1 || !may_skip_rows(g))
        MW_TRY(weigh_options(g, whole, generated, &option));
    mw_text text = mw_string_at(&list->texts, option);
    MW_ALLOCATED(MW_APPEND(&g->ahead, text.bytes, text.length), g->work->error);
    mw_guide_read(g, text);
    end_search(g);
    return whole ? end_with_ahead(g, path) : MW_OK;
}

static mw_status apply_rule(void *reader, mw_search *search, size_t node) {
    return mw_mask_covers(reader, search, node);
}

static mw_status choose_cover(mw_guide *g, const mw_tokens *path, size_t generated) {
    mw_search *search = &g->search;
    if (!g->ahead.count) {
        g->stage = MW_GUIDE_DRAW;
        return MW_OK;
    }
    if (!search->work) {
        MW_TRY(begin_search(g, &g->sequel, generated));
        search->apply_rules = apply_rule;
        search->user = &g->reader;
    }
    MW_TRY(mw_choose_cover(&g->choosing, search, g->stream));
    mw_cover cover = g->choosing.cover;
    bool ends = mw_cover_is_refused(&g->reader, search, cover);
    if (!ends) {
        mw_token last = mw_cover_token(search, cover);
        const mw_tokens *chosen = mw_search_path(search, cover.node);
        MW_TRY(decide(g, chosen->at + path->count, chosen->count - path->count));
        MW_TRY(decide(g, &last, 1));
        mw_guide_read(g, mw_new_text(g->work->vocab, last, mw_typed_after(search, cover.node)));
    }
    end_search(g);
    return ends ? end_with_ahead(g, path) : MW_OK;
}

static mw_status attempt(mw_guide *g, const mw_tokens *path) {
    mw_attempts *a = &g->attempts;
    if (!a->reader) {
        *a = (mw_attempts){
            .search = {.work = g->work, .prompt = g->prompt, .edits = true, .goes_on = true},
            .reader = &g->reader,
            .stream = g->stream};
        MW_TRY(mw_search_begin(&a->search));
    }
    MW_TRY(mw_attempts_run(a));
    if (a->outcome == MW_ATTEMPTS_SPENT) {
        g->result->notes |= MW_NOTE_GAVE_UP;
        g->stage = MW_GUIDE_LOOK;
        return MW_OK;
    }
    g->result->ruling = MW_RULE_EXACT;
    g->result->unexplored = a->cover_count ? mw_unexplored(mw_search_totals(&a->search)) : 0;
    g->stage = a->outcome == MW_ATTEMPT_ENDED ? MW_GUIDE_END : MW_GUIDE_DRAW;
    return a->path.count ? decide(g, a->path.at + path->count, a->path.count - path->count) : MW_OK;
}

static mw_guide_stage first_stage(const mw_guide *g) {
    if (mw_option_count(&g->watch->rules.list))
        return MW_GUIDE_LIST;
    return g->work->settings->exact_rules ? MW_GUIDE_ATTEMPT : MW_GUIDE_LOOK;
}

mw_status mw_guide_run(mw_guide *g, const mw_tokens *path, size_t generated, size_t room) {
    g->decided.count = 0;
    if (g->stage == MW_GUIDE_START)
        g->stage = first_stage(g);
    while (!g->decided.count && g->stage < MW_GUIDE_DRAW && (room || g->stage == MW_GUIDE_LOOK)) {
        if (g->stage == MW_GUIDE_ATTEMPT)
            MW_TRY(attempt(g, path));
        else if (g->stage == MW_GUIDE_LOOK)
            MW_TRY(look(g, path));
        else if (g->stage == MW_GUIDE_LIST)
            MW_TRY(choose_option(g, path, generated));
        else
            MW_TRY(choose_cover(g, path, generated));
    }
    return MW_OK;
}
