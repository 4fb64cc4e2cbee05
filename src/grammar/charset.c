#include "grammar/charset.h"

void mw_charset_add(mw_charset *set, uint32_t first, uint32_t last) {
    size_t begin = 0;
    while (begin < set->count && set->at[begin].last + 1 < first)
        begin++;
    size_t end = begin;
    for (; end < set->count && set->at[end].first <= last + 1; end++) {
        first = MW_MIN(first, set->at[end].first);
        last = MW_MAX(last, set->at[end].last);
    }
    if (begin == end && set->count == MW_CHARSET_RANGES) {
        set->overflowed = true;
        return;
    }
    memmove(set->at + begin + 1, set->at + end, (set->count - end) * sizeof *set->at);
    set->count = set->count + 1 - (end - begin);
    set->at[begin].first = first;
    set->at[begin].last = last;
}

void mw_charset_join(mw_charset *set, const mw_charset *other, bool inverted) {
    uint32_t next = 0;
    set->overflowed |= other->overflowed;
    for (size_t i = 0; i < other->count; next = other->at[i++].last + 1) {
        if (!inverted)
            mw_charset_add(set, other->at[i].first, other->at[i].last);
        else if (other->at[i].first > next)
            mw_charset_add(set, next, other->at[i].first - 1);
    }
    if (inverted && next <= MW_LAST_CHARACTER)
        mw_charset_add(set, next, MW_LAST_CHARACTER);
}

static bool holds(const mw_charset *set, uint32_t code) {
    for (size_t i = 0; i < set->count; i++)
        if (code >= set->at[i].first && code <= set->at[i].last)
            return true;
    return false;
}

/* Those that can be written as they are. Surrogates are no characters. */
static mw_charset plain_part(const mw_charset *set, bool in_json) {
    mw_charset others = {0}, plain = {0};
    mw_charset_join(&others, set, true);
    mw_charset_add(&others, 0xD800, 0xDFFF);
    if (in_json) {
        mw_charset_add(&others, 0, ' ' - 1);
        mw_charset_add(&others, '"', '"');
        mw_charset_add(&others, '\\', '\\');
    }
    mw_charset_join(&plain, &others, true);
    return plain;
}

static void write_class(const mw_charset *set, mw_writer *w) {
    bool single = set->count == 1 && set->at->first == set->at->last;
    mw_write(w, single ? "\"" : "[");
    for (size_t i = 0; i < set->count; i++) {
        mw_write_character(w, set->at[i].first);
        if (set->at[i].last > set->at[i].first) {
            mw_write(w, "-");
            mw_write_character(w, set->at[i].last);
        }
    }
    mw_write(w, single ? "\"" : "]");
}

static bool holds_all_escaped(const mw_charset *set) {
    return set->count && set->at->first == 0 && set->at->last >= ' ' - 1 && holds(set, '"') &&
           holds(set, '\\');
}

void mw_charset_write(const mw_charset *set, bool in_json, mw_writer *w) {
    mw_charset plain = plain_part(set, in_json);
    bool is_open = false, any = plain.count;
    if (plain.overflowed)
        mw_arena_fail(w->arena, MW_ERROR_LIMIT, "a class has over %d ranges", MW_CHARSET_RANGES);
    for (uint32_t code = 0; in_json && code <= '\\'; code++) {
        if ((code >= ' ' && code != '"' && code != '\\') || !holds(set, code))
            continue;
        mw_write(w, is_open ? " | " : "(");
        is_open = true;
        if (holds_all_escaped(set)) {
            mw_write(w, "escaped");
            break;
        }
        mw_write(w, "\"");
        mw_write_json_character(w, code);
        mw_write(w, "\"");
    }
    mw_write(w, "%s", is_open && any ? " | " : "");
    if (any)
        write_class(&plain, w);
    mw_write(w, "%s", is_open ? ")" : "");
}
