/* The whole text is one of a list: the choices, or all that a small grammar allows. */
#include "rules/options.h"

static bool applies(const mw_sequence *s) {
    return mw_option_count(&s->constraints->list) > 0;
}

static mw_status follow(void *weighing, mw_sequence *s) {
    const mw_list *list = &s->constraints->list;
    uint32_t state = mw_matcher_find(&list->trie, (mw_text){s->text.at, s->text.count});
    (void)weighing;
    s->progress.is_valid &= list->option_at[state] != MW_NO_OPTION;
    s->result->ruling = MW_RULE_EXACT;
    return MW_OK;
}

static mw_status prepare(void *weighing, mw_sequence *s) {
    if (s->is_complete || !mw_room(s))
        return MW_OK;
    MW_TRY(
        mw_force_option(weighing, s, s->prompt, &s->constraints->list, &s->constraints->spellings));
    s->is_complete = true;
    return MW_OK;
}

static void release(void *weighing) {
    mw_weighing_release(weighing);
}

const mw_rule mw_choices_rule = {.state_size = sizeof(mw_weighing),
                                 .applies = applies,
                                 .release = release,
                                 .follow = follow,
                                 .prepare = prepare};
