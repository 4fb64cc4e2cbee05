#include "chat/markup.h"

#include <ctype.h>

#include "chat/stage.h"
#include "text/characters.h"

enum {
    MOST_BLANKS = 10, /* at a hole, where the grammar no longer limits them */
    LONGEST_SCALAR = 48
};

size_t mw_scalar_length(mw_text text) {
    size_t length = 0;
    while (length < text.length && text.bytes[length] &&
           strchr("0123456789+-.Etruefalsn", text.bytes[length]))
        length++;
    return length;
}

mw_text mw_text_past_markup(const mw_reply *r) {
    return mw_part(mw_text_of(r->text), r->markup.arrival.length, r->text.count);
}

static void move_to(mw_reply *r, mw_form_states states, size_t length) {
    mw_markup *m = &r->markup;
    m->states = mw_form_toward(r->chat->form, states, m->goals);
    if (mw_kinds_at(r->chat->form, m->states) & (m->goals | MW_SAID_AGAIN)) {
        m->has_arrived = true;
        m->arrival = (mw_handover){m->states, length};
    }
}

/* Where two goals lie at one state, only what the model writes next tells them apart. */
static bool wants_more(const mw_reply *r, size_t length) {
    const mw_markup *m = &r->markup;
    bool goes_on = mw_kinds_at(r->chat->form, m->states) & MW_TAKES_BYTES;
    if (!m->has_arrived)
        return goes_on;
    unsigned kinds = mw_kinds_at(r->chat->form, m->arrival.states);
    mw_text past = mw_part(mw_text_of(r->text), m->arrival.length, length);
    if (kinds & MW_NAME_HOLE && kinds & MW_FORM_END && !past.length)
        return true;
    if (kinds & MW_STRING_HOLE && kinds & MW_VALUE_HOLE && past.length < LONGEST_SCALAR &&
        mw_scalar_length(past) == past.length)
        return true;
    return goes_on && m->blanks < MOST_BLANKS;
}

bool mw_markup_follow(mw_reply *r, size_t from) {
    mw_markup *m = &r->markup;
    for (size_t at = from; at < r->text.count; at++) {
        m->blanks = isspace((unsigned char)r->text.at[at]) ? m->blanks + 1 : 0;
        move_to(r, mw_form_after(r->chat->form, m->states, (mw_text){r->text.at + at, 1}), at + 1);
        if (!wants_more(r, at + 1))
            return false;
    }
    return true;
}

mw_status mw_markup_begin(mw_reply *r, mw_form_states from, unsigned goals) {
    r->markup = (mw_markup){.goals = goals};
    MW_TRY(mw_stage_begin(r, MW_STAGE_MARKUP));
    move_to(r, from, r->text.count);
    if (!wants_more(r, r->text.count))
        return MW_OK;
    MW_ALLOCATED(
        mw_append_markup_grammar(r->chat->form, r->markup.states, goals, &r->settings.grammar),
        r->error);
    return mw_stage_plan(r, &r->plan);
}
