#include "recognizers/key_trail.h"

#include "text/characters.h"
#include "text/utf8.h"

/* ---- Following the text ---- */

static mw_key_step step_after(const mw_key_trail *trail, char byte) {
    uint32_t at = (uint32_t)trail->text.count;
    mw_key_step last = mw_last_key_step(trail), next = last;
    next.json = mw_in_json_after(last.json, byte);
    if (last.stage == MW_AT_KEY_END) {
        next.stage = MW_AMONG_VALUES;
        next.earlier_key = at;
    }
    if (last.stage == MW_IN_KEY && !next.json.inside)
        next.stage = MW_AT_KEY_END;
    if (last.json.inside)
        return next;
    if (byte == '{' || byte == '[') {
        next = (mw_key_step){.in_object = byte == '{', .opened = at};
        next.stage = next.in_object ? MW_BEFORE_KEY : MW_AMONG_VALUES;
    } else if (byte == '}' || byte == ']') {
        next = trail->steps.at[last.opened];
    } else if (byte == ',' && last.in_object) {
        next.stage = MW_BEFORE_KEY;
    } else if (byte == '"' && last.stage == MW_BEFORE_KEY) {
        next.stage = MW_IN_KEY;
        next.key = at + 1;
    }
    return next;
}

bool mw_key_trail_begin(mw_key_trail *trail) {
    return MW_PUSH(&trail->steps, ((mw_key_step){.stage = MW_AMONG_VALUES}));
}

bool mw_key_trail_add(mw_key_trail *trail, char byte) {
    mw_key_step next = step_after(trail, byte);
    return MW_RESERVE(&trail->text, trail->text.count + 1) && MW_PUSH(&trail->steps, next) &&
           MW_PUSH(&trail->text, byte);
}

void mw_key_trail_back(mw_key_trail *trail, size_t count) {
    trail->text.count -= count;
    trail->steps.count -= count;
}

void mw_key_trail_release(mw_key_trail *trail) {
    free(trail->text.at);
    free(trail->steps.at);
}

/* ---- Comparing keys, which escapes can spell in several ways ---- */

static uint32_t hex_at(mw_text text, size_t at) {
    uint32_t code = 0;
    for (size_t i = 0; i < 4; i++)
        code = 16 * code + (uint32_t)mw_hex_digit((unsigned char)text.bytes[at + i]);
    return code;
}

/* Its length is 0 if the text ends before it does. */
static mw_character first_character(mw_text text) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    const mw_character unfinished = {0};
    if (mw_utf8_unfinished(text.bytes, text.length) == text.length)
        return unfinished;
    if (*text.bytes != '\\')
        return mw_character_at(text, 0);
    if (text.length < 2 || (text.bytes[1] == 'u' && text.length < 6))
        return unfinished;
    const char *letter = strchr(letters, text.bytes[1]);
    if (text.bytes[1] != 'u')
        return (mw_character){(uint32_t)(letter ? controls[letter - letters] : text.bytes[1]), 2};
    uint32_t high = hex_at(text, 2);
    if (high < 0xD800 || high >= 0xDC00)
        return (mw_character){high, 6};
    if (text.length < 12)
        return unfinished;
    return (mw_character){0x10000 + ((high - 0xD800) << 10) + hex_at(text, 8) - 0xDC00, 12};
}

/* Unless it is whole, whether it could go on to be the key. */
static bool spells(mw_text written, bool is_whole, mw_text key) {
    for (mw_character own; (own = first_character(written)).length;) {
        mw_character theirs = first_character(key);
        if (!theirs.length || own.code != theirs.code)
            return false;
        written = mw_part(written, own.length, written.length);
        key = mw_part(key, theirs.length, key.length);
    }
    return !is_whole || !key.length;
}

bool mw_may_repeat_key(const mw_key_trail *trail) {
    mw_key_step last = mw_last_key_step(trail);
    if (last.stage == MW_AMONG_VALUES)
        return false;
    if (last.stage == MW_BEFORE_KEY)
        return last.earlier_key != 0;
    bool is_whole = last.stage == MW_AT_KEY_END;
    mw_text written = {trail->text.at + last.key, trail->text.count - last.key - is_whole};
    for (uint32_t step = last.earlier_key; step; step = trail->steps.at[step].earlier_key)
        if (spells(written, is_whole, mw_key_ending_at(trail, step)))
            return true;
    return false;
}
