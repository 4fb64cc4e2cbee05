#include "rules/options.h"

static uint64_t stream_of(const mw_weighing *w, const mw_sequence *s) {
    return mw_mix(mw_forced_stream(s), w->ahead.search.nodes.at[0].key.plain);
}

static mw_status begin(mw_weighing *w, mw_sequence *s, const mw_prompt *prompt) {
    w->ahead.search =
        (mw_search){.work = s->work, .prompt = prompt, .edits = true, .generated = s->steps.count};
    MW_TRY(mw_weighing_begin(w));
    for (size_t i = 0; i < mw_option_count(w->list); i++) {
        mw_text text = mw_string_at(&w->list->texts, i);
        bool may_grow = w->list->trie.at[mw_matcher_find(&w->list->trie, text)].child;
        w->lead[i] = mw_rules_weigh(s, (mw_option){text, w->spellings->lengths.at[i], may_grow});
    }
    mw_weighing_prepare_draw(w, stream_of(w, s));
    return MW_OK;
}

mw_status mw_force_option(mw_weighing *w, mw_sequence *s, const mw_prompt *prompt,
                          const mw_list *list, const mw_spellings *spellings) {
    size_t option = 0;
    if (!w->list && (mw_option_count(list) > 1 || s->row_users)) {
        *w = (mw_weighing){.list = list, .spellings = spellings};
        MW_TRY(begin(w, s, prompt));
    }
    if (w->list) {
        MW_TRY(mw_weighing_run(w));
        MW_TRY(mw_weighing_draw(w, stream_of(w, s), &option));
        if (!w->top || !w->proven)
            s->result->unexplored = fmax(s->result->unexplored, mw_unexplored(w->totals));
    }
    mw_weighing_release(w);
    return mw_force(s, mw_string_at(&list->texts, option));
}
