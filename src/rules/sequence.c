#include "rules/sequence.h"

#include "base/limits.h"

/* Runs the next statement for each rule `r` that has this function. */
#define EACH_RULE(s, function)                                                                     \
    for (const struct mw_active_rule *r = (s)->rules; r < (s)->rules + (s)->rule_count; r++)       \
        if (r->rule->function)

mw_status mw_sequence_restart_search(mw_sequence *s) {
    mw_search_release(&s->search);
    mw_cover_draw_release(&s->cover_draw);
    s->restarts++;
    s->search = (mw_search){.work = s->work,
                            .prompt = s->prompt,
                            .how = mw_cover_draw_need(s->work->settings, s->stream),
                            .edits = true,
                            .goes_on = true};
    return mw_search_begin(&s->search);
}

static mw_status begin_rule(mw_sequence *s, const mw_rule *rule, void *shared) {
    bool applies = rule->set_up ? shared != NULL : rule->applies(s);
    if (!applies)
        return MW_OK;
    void *state = calloc(1, MW_MAX(rule->state_size, 1));
    MW_ALLOCATED(state, s->work->error);
    s->rules[s->rule_count++] = (struct mw_active_rule){rule, state};
    s->edits_rows |= rule->edit || rule->penalize || rule->raise;
    return rule->begin ? rule->begin(state, shared, s) : MW_OK;
}

mw_status mw_sequence_begin(mw_sequence *s) {
    mw_error *error = s->work->error;
    MW_ALLOCATED(
        MW_RESERVE(&s->text, 1) && MW_APPEND(&s->path, s->prompt->ids.at, s->prompt->trunk), error);
    MW_TRY(mw_sequence_restart_search(s));
    s->key = s->search.nodes.at[0].key;
    s->typed = s->prompt->tail.count;
    s->most_attempts = MW_MAX_REWINDS;
    for (size_t i = 0; i < MW_RULE_COUNT; i++)
        MW_TRY(begin_rule(s, s->ready->at[i].rule, s->ready->at[i].shared));
    return mw_rules_follow(s);
}

void mw_sequence_release(mw_sequence *s) {
    EACH_RULE (s, release)
        r->rule->release(r->state);
    while (s->rule_count)
        free(s->rules[--s->rule_count].state);
    free(s->path.at);
    mw_steps_release(&s->steps);
    free(s->text.at);
    mw_search_release(&s->search);
    mw_cover_draw_release(&s->cover_draw);
    mw_prompt_release(&s->split);
    mw_corrections_release(&s->corrections);
}

size_t mw_room(const mw_sequence *s) {
    size_t context = s->work->engine->context;
    size_t allowed = (size_t)s->work->settings->max_tokens - s->steps.count;
    return MW_MIN(allowed, context - MW_MIN(s->path.count, context));
}

mw_status mw_force(mw_sequence *s, mw_text text) {
    MW_ALLOCATED(MW_RESERVE(&s->text, s->text.count + text.length + 1) &&
                     MW_APPEND(&s->text, text.bytes, text.length),
                 s->work->error);
    s->result->text = s->text.at;
    s->needs_split = true;
    return mw_rules_follow(s);
}

bool mw_catch_up(mw_reader *reader, const mw_sequence *s) {
    mw_reader_back_to(reader, s->text.count);
    return mw_reader_read(reader,
                          (mw_text){s->text.at + reader->length, s->text.count - reader->length});
}

bool mw_writes_nothing(const mw_sequence *s, mw_choice choice) {
    mw_text text = mw_new_text(s->work->vocab, choice.token, choice.typed);
    if (choice.typed && !text.length) /* it has been typed in full */
        return false;
    return mw_is_end(s->work, choice.token) ||
           (s->progress.may_end && mw_rules_accept(s, text) < text.length);
}

mw_addition mw_preview(const mw_sequence *s, mw_choice choice, bool is_forced) {
    if (!is_forced && mw_writes_nothing(s, choice))
        return (mw_addition){choice,
                             {"", 0},
                             s->spelled,
                             .finish =
                                 mw_is_end(s->work, choice.token) ? MW_FINISH_END : MW_FINISH_RULE};
    mw_text text = mw_new_text(s->work->vocab, choice.token, choice.typed);
    mw_addition addition = {choice, text, .kept = s->spelled + text.length};
    mw_rules_cut(s, &addition);
    return addition;
}

/* ---- Asking all rules ---- */

mw_status mw_rules_follow(mw_sequence *s) {
    s->progress = (mw_progress){.is_valid = true, .may_end = true};
    EACH_RULE (s, follow)
        MW_TRY(r->rule->follow(r->state, s));
    s->progress.may_end &= s->progress.is_valid;
    return MW_OK;
}

mw_status mw_rules_prepare(mw_sequence *s) {
    EACH_RULE (s, prepare)
        MW_TRY(r->rule->prepare(r->state, s));
    return MW_OK;
}

mw_status mw_rules_penalize(mw_sequence *s, mw_next_tokens *next) {
    EACH_RULE (s, penalize)
        MW_TRY(r->rule->penalize(r->state, s, next));
    return MW_OK;
}

mw_status mw_rules_edit(mw_sequence *s, mw_next_tokens *next, bool penalizes) {
    EACH_RULE (s, edit)
        MW_TRY(r->rule->edit(r->state, s, next));
    if (!next->typed) /* a search keeps its covers' corrections itself */
        mw_correct_row(&s->corrections, s->key, next->weights);
    if (penalizes)
        MW_TRY(mw_rules_penalize(s, next));
    EACH_RULE (s, raise)
        MW_TRY(r->rule->raise(r->state, s, next));
    return MW_OK;
}

mw_status mw_rules_edit_covers(void *sequence, mw_search *search) {
    mw_sequence *s = sequence;
    for (size_t i = 0; s->edits_rows && i < search->nodes.count; i++) {
        mw_node *node = &search->nodes.at[i];
        if (node->has_met_rules || !mw_cover_count(node))
            continue;
        MW_TRY(mw_search_edit(search, i));
        mw_next_tokens covers = mw_covers_of(search, i);
        MW_TRY(mw_rules_edit(s, &covers, true));
        mw_search_edited(search, i);
        node->has_met_rules = true;
    }
    return MW_OK;
}

size_t mw_rules_accept(const mw_sequence *s, mw_text text) {
    EACH_RULE (s, accept)
        text.length = r->rule->accept(r->state, text);
    return text.length;
}

void mw_rules_cut(const mw_sequence *s, mw_addition *addition) {
    EACH_RULE (s, cut)
        r->rule->cut(r->state, s, addition);
}

mw_status mw_rules_judge(mw_sequence *s, const mw_addition *addition, mw_verdict *verdict) {
    EACH_RULE (s, judge)
        MW_TRY(r->rule->judge(r->state, s, addition, verdict));
    return MW_OK;
}

double mw_rules_weigh(const mw_sequence *s, mw_option option) {
    double factor = 0;
    EACH_RULE (s, weigh)
        factor += r->rule->weigh(r->state, s, option);
    return factor;
}
