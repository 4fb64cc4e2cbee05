#include "chat/states.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

static bool has(const mw_form_states *states, size_t state) {
    return states->bits[state / 64] >> state % 64 & 1;
}

static void add(mw_form_states *states, size_t state) {
    states->bits[state / 64] |= (uint64_t)1 << state % 64;
}

/* Adds the state, and all that it leads to without a byte. */
static void enter(const mw_form *form, mw_form_states *states, size_t state) {
    const unsigned may_be_empty = MW_FORM_RUN | MW_FORM_BLANKS | MW_FORM_FORK | MW_FORM_AGAIN |
                                  MW_THOUGHT_HOLE | MW_CONTENT_HOLE;
    const mw_form_state *own = &form->states[state];
    if (has(states, state))
        return;
    add(states, state);
    if (own->kind & may_be_empty)
        enter(form, states, state + 1);
    if (own->kind & (MW_FORM_JUMP | MW_FORM_FORK | MW_FORM_AGAIN))
        enter(form, states, own->target);
}

static bool takes(const mw_form_state *state, char byte) {
    if (state->kind == MW_FORM_BYTE)
        return byte == state->byte;
    if (state->kind == MW_FORM_BLANKS)
        return isspace((unsigned char)byte);
    return (unsigned char)byte < MW_COUNT(state->set) && state->set[(unsigned char)byte];
}

mw_form_states mw_form_first_states(const mw_form *form) {
    mw_form_states first = {0};
    enter(form, &first, 0);
    return first;
}

mw_form_states mw_form_after(const mw_form *form, mw_form_states from, mw_text markup) {
    for (size_t at = 0; at < markup.length; at++) {
        mw_form_states next = {0};
        for (size_t i = 0; i < form->count; i++) {
            if (!has(&from, i) || !takes(&form->states[i], markup.bytes[at]))
                continue;
            bool stays = form->states[i].kind & (MW_FORM_RUN | MW_FORM_BLANKS);
            enter(form, &next, stays ? i : i + 1);
        }
        from = next;
    }
    return from;
}

mw_form_states mw_form_past(const mw_form *form, mw_form_states from, mw_state_kind hole) {
    mw_form_states next = {0};
    for (size_t i = 0; i < form->count; i++)
        if (has(&from, i) && form->states[i].kind == hole)
            enter(form, &next, i + 1);
    return next;
}

mw_form_states mw_form_toward(const mw_form *form, mw_form_states from, unsigned goals) {
    mw_form_states kept = {0};
    for (size_t i = 0; i < form->count; i++)
        if (has(&from, i) && form->states[i].ahead & goals)
            add(&kept, i);
    return kept;
}

unsigned mw_kinds_at(const mw_form *form, mw_form_states states) {
    unsigned kinds = 0;
    for (size_t i = 0; i < form->count; i++)
        if (has(&states, i))
            kinds |= form->states[i].kind;
    return kinds;
}

unsigned mw_kinds_ahead(const mw_form *form, mw_form_states states) {
    unsigned kinds = 0;
    for (size_t i = 0; i < form->count; i++)
        if (has(&states, i))
            kinds |= form->states[i].ahead;
    return kinds;
}

/* False unless all the states want one and the same byte, and have no other way on. */
static bool find_forced_byte(const mw_form *form, mw_form_states states, char *byte) {
    size_t found = 0;
    for (size_t i = 0; i < form->count; i++) {
        const mw_form_state *own = &form->states[i];
        if (!has(&states, i))
            continue;
        if (own->kind != MW_FORM_BYTE || (found++ && own->byte != *byte))
            return false;
        *byte = own->byte;
    }
    return found > 0;
}

bool mw_append_forced_markup(const mw_form *form, mw_form_states from, mw_bytes *text) {
    for (char byte = 0; find_forced_byte(form, from, &byte);) {
        if (!MW_PUSH(text, byte))
            return false;
        from = mw_form_after(form, from, (mw_text){&byte, 1});
    }
    return true;
}

/* ---- The grammar: a rule for each state. It goes round a loop once at most, so it must end. ----
 */

typedef struct {
    const mw_form *form;
    unsigned goals;
    mw_bytes *gbnf;
    bool is_short_of_memory;
    mw_form_states tried[2], written[2]; /* before it has gone round, and after */
} writer;

__attribute__((format(printf, 2, 3))) static void put(writer *w, const char *format, ...) {
    char text[64];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    w->is_short_of_memory |= !MW_APPEND(w->gbnf, text, strlen(text));
}

static void put_byte(writer *w, char byte) {
    if ((unsigned char)byte >= 0x80 || isalnum((unsigned char)byte))
        put(w, "%c", byte);
    else
        put(w, "\\x%02X", byte);
}

/* What the states from `first` up to `next` take. */
static void put_item(writer *w, size_t first, size_t next) {
    const mw_form_state *own = &w->form->states[first];
    if (own->kind == MW_FORM_BLANKS) {
        put(w, " blanks");
    } else if (own->kind == MW_FORM_BYTE) {
        put(w, " \"");
        for (size_t i = first; i < next; i++)
            put_byte(w, w->form->states[i].byte);
        put(w, "\"");
    } else if (own->kind & MW_TAKES_BYTES) {
        put(w, " [");
        for (size_t byte = 0; byte < MW_COUNT(own->set); byte++)
            if (own->set[byte])
                put_byte(w, (char)byte);
        put(w, "]{%d,%zu}", own->kind == MW_FORM_ONE_OF, own->most);
    }
}

/* Writes the rule for a state, after those that it uses. False if no goal lies that way. */
static bool write_rule(writer *w, size_t state, bool has_looped) {
    const mw_form_state *own = &w->form->states[state];
    if (has(&w->tried[has_looped], state) || !(own->ahead & w->goals))
        return has(&w->written[has_looped], state);
    add(&w->tried[has_looped], state);
    size_t next = state + 1;
    while (own->kind == MW_FORM_BYTE && w->form->states[next].kind == MW_FORM_BYTE)
        next++;
    bool is_goal = own->kind & (w->goals | MW_SAID_AGAIN), loops = own->kind == MW_FORM_AGAIN;
    bool goes_on = !is_goal && own->kind != MW_FORM_JUMP && write_rule(w, next, has_looped);
    bool branches = (own->kind & (MW_FORM_JUMP | MW_FORM_FORK) || (loops && !has_looped)) &&
                    write_rule(w, own->target, has_looped || loops);
    if (!is_goal && !goes_on && !branches)
        return false;
    put(w, "state%zu-%d ::=", state, has_looped);
    if (is_goal)
        put(w, " .*");
    if (goes_on) {
        put_item(w, state, next);
        put(w, " state%zu-%d%s", next, has_looped, branches ? " |" : "");
    }
    if (branches)
        put(w, " state%zu-%d", own->target, has_looped || loops);
    put(w, "\n");
    add(&w->written[has_looped], state);
    return true;
}

bool mw_append_markup_grammar(const mw_form *form, mw_form_states from, unsigned goals,
                              mw_bytes *gbnf) {
    writer w = {form, goals, .gbnf = gbnf};
    mw_form_states roots = {0};
    for (size_t i = 0; i < form->count; i++)
        if (has(&from, i) && form->states[i].kind & (MW_TAKES_BYTES | MW_SAID_AGAIN | goals) &&
            write_rule(&w, i, false))
            add(&roots, i);
    const char *separator = "root ::=";
    for (size_t i = 0; i < form->count; i++)
        if (has(&roots, i)) {
            put(&w, "%s state%zu-0", separator, i);
            separator = " |";
        }
    put(&w, "\nblanks ::= (\" \" | \"\\n\"{1,2} \" \"{0,8})?\n");
    return !w.is_short_of_memory;
}
