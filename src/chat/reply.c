#include "chat/reply.h"

#include "base/limits.h"
#include "chat/calls.h"
#include "chat/markup.h"
#include "chat/stage.h"
#include "text/characters.h"

enum {
    MOST_BANS = 16 /* ways to open a call that one reply may try, where it must make none */
};

/* ---- The answer, and the free text before it ---- */

static mw_status write_answer(mw_reply *r) {
    if (r->chat->tools.choice == MW_MUST_CALL)
        return mw_call_without_markup(r);
    MW_TRY(mw_stage_begin(r, MW_STAGE_ANSWER));
    if (r->stages)
        return mw_stage_plan(r, &r->plan);
    r->plan = r->chat->plan;
    atomic_fetch_add(&r->plan->holders, 1);
    return MW_OK;
}

static mw_status write_text(mw_reply *r) {
    mw_texts stops = r->chat->form->stops;
    MW_TRY(mw_stage_begin(r, MW_STAGE_TEXT));
    r->sorting = MW_SORTED;
    for (size_t i = 0; i < stops.count; i++)
        MW_TRY(mw_settings_add_stop(&r->settings, stops.at[i].bytes, stops.at[i].length, r->error));
    for (size_t i = 0; i < r->bans.ends.count; i++)
        MW_ALLOCATED(mw_strings_add(&r->settings.bans, mw_string_at(&r->bans, i)), r->error);
    return mw_stage_plan(r, &r->plan);
}

static mw_status hand_over(mw_reply *r, unsigned goal) {
    mw_reply_keep(r, r->sorter.handover.length);
    return mw_markup_begin(r, r->sorter.handover.states, goal);
}

/* The model writes on from before the opening, and may not write that again. */
static mw_status refuse_call(mw_reply *r) {
    mw_text opening = mw_held_text(&r->sorter);
    opening.length = MW_MIN(opening.length, (size_t)MW_MAX_STRING_BYTES);
    MW_ALLOCATED(mw_strings_add(&r->bans, opening), r->error);
    mw_drop_held_text(&r->sorter);
    mw_reply_keep(r, r->sorter.length);
    if (r->bans.ends.count > MOST_BANS || r->chat->session->traits.draws_tokens)
        return mw_reply_finish(r, MW_FINISH_STOP);
    return write_text(r);
}

static mw_status end_text(mw_reply *r, mw_finish cause) {
    MW_ALLOCATED(mw_sorter_end(&r->sorter), r->error);
    if (r->sorter.goal)
        r->result.notes |= MW_NOTE_CUT;
    return mw_reply_finish(r, cause);
}

static mw_status follow_text(mw_reply *r, mw_finish cause) {
    if (r->sorting == MW_OPENS_CALL)
        return r->chat->tools.choice == MW_NO_CALL ? refuse_call(r) : hand_over(r, MW_NAME_HOLE);
    if (r->sorter.goal && (r->sorting == MW_BEGINS_ANSWER || cause == MW_FINISH_END))
        return hand_over(r, r->sorter.goal);
    return end_text(r, cause);
}

static mw_status write_first_stage(mw_reply *r) {
    const mw_chat *chat = r->chat;
    bool must_call = chat->tools.choice == MW_MUST_CALL;
    if (!chat->form || (!chat->has_calls && !chat->may_think))
        return write_answer(r);
    if (must_call && chat->has_calls)
        r->sorter.goal = MW_NAME_HOLE;
    else if (must_call || mw_rule_count(chat->settings))
        r->sorter.goal = MW_CONTENT_HOLE;
    MW_ALLOCATED(mw_sorter_begin(&r->sorter), r->error);
    if (!r->sorter.goal || chat->may_think || chat->tools.choice == MW_MAY_CALL)
        return write_text(r);
    return must_call ? hand_over(r, MW_NAME_HOLE) : write_answer(r);
}

/* ---- From stage to stage ---- */

static mw_status follow_stage(mw_reply *r, mw_finish cause) {
    bool has_ended = cause == MW_FINISH_END || cause == MW_FINISH_RULE || r->has_stopped_stage;
    if (r->stage == MW_STAGE_START)
        return write_first_stage(r);
    if (r->stage == MW_STAGE_TEXT)
        return follow_text(r, cause);
    if (r->stage == MW_STAGE_ANSWER || !has_ended)
        return mw_reply_finish(r, cause);
    if (r->stage != MW_STAGE_MARKUP || r->markup.goals != MW_CONTENT_HOLE)
        return mw_call_go_on(r);
    mw_reply_keep(r, r->markup.has_arrived ? r->markup.arrival.length : r->text.count);
    return write_answer(r);
}

/* Markup may need no stage, so this goes on until there is one to run. Each stage has randomness of
 * its own, since it may draw again what the last one has only looked at. */
static mw_status go_on(mw_reply *r, mw_finish cause, mw_error *error) {
    r->error = error;
    mw_plan_drop(r->plan);
    r->plan = NULL;
    for (; !r->plan && r->stage != MW_STAGE_END; cause = MW_FINISH_RULE)
        MW_TRY(follow_stage(r, cause));
    if (r->result.finish == MW_FINISH_LENGTH && mw_calls_are_whole(r))
        r->result.finish = MW_FINISH_RULE;
    r->stage_begin = r->text.count;
    r->has_stopped_stage = false;
    r->sample = r->stages ? mw_mix(r->number, r->stages) : r->number;
    return MW_OK;
}

mw_status mw_reply_begin(mw_reply *r, const mw_chat *chat, uint64_t sample, mw_asker asker,
                         mw_error *error) {
    *r = (mw_reply){.sorter.chat = chat, .chat = chat, .number = sample, .asker = asker};
    r->result.prompt_length = chat->plan->setup.prompt.ids.count;
    MW_ALLOCATED(MW_RESERVE(&r->text, 1), error);
    return go_on(r, MW_FINISH_NONE, error);
}

mw_status mw_reply_advance(mw_reply *r, const mw_result *ended, mw_error *error) {
    MW_ALLOCATED(!r->is_short_of_memory && mw_stage_count(r, ended), error);
    return go_on(r, ended->finish, error);
}

/* ---- While a stage runs ---- */

static bool sort_text(mw_reply *r, mw_text text) {
    for (size_t i = 0; i < text.length && r->sorting == MW_SORTED; i++)
        r->sorting = mw_sort_byte(&r->sorter, text.bytes[i]);
    r->is_short_of_memory |= r->sorting == MW_SORTER_FAILED;
    return r->sorting == MW_SORTED;
}

static bool wants_more(mw_reply *r, mw_text text) {
    if (r->stage == MW_STAGE_TEXT)
        return sort_text(r, text);
    if (r->stage == MW_STAGE_MARKUP)
        return mw_markup_follow(r, r->text.count - text.length);
    if (r->stage != MW_STAGE_ANSWER)
        return r->stage == MW_STAGE_NAME || mw_call_take(r, text);
    r->is_short_of_memory = !MW_APPEND(&r->sorter.content, text.bytes, text.length);
    return !r->is_short_of_memory;
}

bool mw_reply_take(mw_reply *r, const mw_chunk *chunk) {
    if (r->has_stopped_stage)
        return false;
    r->is_short_of_memory = !mw_stage_add(r, chunk);
    r->has_stopped_stage =
        r->is_short_of_memory || !wants_more(r, (mw_text){chunk->text, chunk->length});
    return !r->has_stopped_stage;
}

size_t mw_reply_sure_steps(const mw_reply *r) {
    size_t count = r->steps.count, sure = r->text.count;
    if (r->stage == MW_STAGE_MARKUP)
        sure = r->stage_begin;
    else if (r->notation.surplus)
        sure -= r->notation.surplus;
    else if (r->stage == MW_STAGE_TEXT && r->sorter.goal)
        sure =
            MW_MIN(r->sorter.handover.length, r->sorter.length - mw_held_text(&r->sorter).length);
    else if (r->stage == MW_STAGE_TEXT)
        sure = r->sorter.length - mw_held_text(&r->sorter).length;
    while (count && r->steps.at[count - 1].offset + r->steps.at[count - 1].length > sure)
        count--;
    return count;
}

void mw_reply_release(mw_reply *r) {
    mw_calls_release(r);
    mw_sorter_release(&r->sorter);
    mw_plan_drop(r->plan);
    mw_settings_release(&r->settings);
    mw_steps_release(&r->steps);
    mw_steps_release(&r->prompt_steps);
    mw_strings_release(&r->bans);
    free(r->text.at);
}
