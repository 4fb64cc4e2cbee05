#include "recognizers/notation.h"

#include <stdio.h>

static bool append(mw_bytes *json, const char *text) {
    return MW_APPEND(json, text, strlen(text));
}

/* With the escapes that a schema's grammar has. */
static bool append_escaped_byte(mw_bytes *json, char byte) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = byte ? strchr(special, byte) : NULL;
    char escape[8];
    if (found)
        snprintf(escape, sizeof escape, "\\%c", letters[found - special]);
    else if ((unsigned char)byte < ' ')
        snprintf(escape, sizeof escape, "\\u%04x", byte);
    else
        return MW_PUSH(json, byte);
    return append(json, escape);
}

bool mw_append_escaped(mw_bytes *json, mw_text text) {
    for (size_t i = 0; i < text.length; i++)
        if (!append_escaped_byte(json, text.bytes[i]))
            return false;
    return true;
}

/* ---- One byte ---- */

static bool open_bracket(mw_notation_state *s, char byte) {
    s->objects = s->objects << 1 | (byte == '{');
    return ++s->depth <= sizeof s->objects * 8;
}

static bool close_bracket(mw_notation_state *s) {
    if (!s->depth)
        return false;
    s->objects >>= 1;
    s->is_whole = --s->depth == 0;
    return true;
}

static bool read_in_value(mw_notation_state *s, char byte, mw_bytes *json) {
    bool was_inside = s->json.inside;
    s->json = mw_in_json_after(s->json, byte);
    if (!MW_PUSH(json, byte))
        return false;
    if (was_inside)
        return true;
    if (byte == '{' || byte == '[')
        return open_bracket(s, byte);
    if (byte == '}' || byte == ']')
        return close_bracket(s);
    return byte != ',' || s->depth;
}

/* Held bytes turn out to be characters as soon as the quote can no longer start with them. */
static bool read_in_string(const mw_json_part *part, mw_notation_state *s, char byte,
                           mw_bytes *json) {
    const char *quote = part->quote.at;
    size_t held = s->held, passed = 0;
    while (passed <= held &&
           (quote[held - passed] != byte || memcmp(quote + passed, quote, held - passed) != 0))
        passed++;
    s->held = held + 1 - passed;
    if (!mw_append_escaped(json, (mw_text){quote, MW_MIN(passed, held)}))
        return false;
    if (!s->held)
        return append_escaped_byte(json, byte);
    if (s->held < part->quote.count)
        return true;
    s->held = 0;
    s->in_string = false;
    s->is_whole = part->notation == MW_BARE_STRING;
    return MW_PUSH(json, '"');
}

static bool read_in_opening_quote(const mw_json_part *part, mw_notation_state *s, char byte,
                                  mw_bytes *json) {
    if (byte != part->quote.at[s->held] || (!s->held && !MW_PUSH(json, '"')))
        return false;
    s->wants_key = false;
    s->held = (s->held + 1) % part->quote.count;
    s->in_string = s->held == 0;
    return true;
}

static bool read_in_bare_key(mw_notation_state *s, char byte, mw_bytes *json) {
    s->in_bare_key = byte != ':';
    s->may_skip_blank = byte == ':';
    return s->in_bare_key ? append_escaped_byte(json, byte) : append(json, "\": ");
}

static bool read_between_strings(const mw_json_part *part, mw_notation_state *s, char byte,
                                 mw_bytes *json) {
    bool may_skip_blank = s->may_skip_blank, wants_key = s->wants_key;
    s->may_skip_blank = byte == ',' || byte == ':';
    if (s->held || byte == *part->quote.at)
        return read_in_opening_quote(part, s, byte, json);
    if (byte == ' ' || byte == '\n')
        return may_skip_blank;
    s->wants_key = byte == '{' || (byte == ',' && s->objects & 1);
    if (wants_key && byte != '}') {
        s->wants_key = false;
        return MW_PUSH(json, '"') && read_in_bare_key(s, byte, json);
    }
    if (byte == '"' || !MW_PUSH(json, byte))
        return false;
    if (byte == '{' || byte == '[')
        return open_bracket(s, byte);
    if (byte == '}' || byte == ']')
        return close_bracket(s);
    return !s->may_skip_blank || MW_PUSH(json, ' ');
}

static bool read_byte(const mw_json_part *part, mw_notation_state *s, char byte, mw_bytes *json) {
    if (s->is_whole) {
        s->surplus++;
        return part->notation == MW_BARE_STRING;
    }
    if (part->notation == MW_JSON_VALUE)
        return read_in_value(s, byte, json);
    if (mw_in_bare_string(part, *s))
        return read_in_string(part, s, byte, json);
    return s->in_bare_key ? read_in_bare_key(s, byte, json)
                          : read_between_strings(part, s, byte, json);
}

/* ---- A text ---- */

bool mw_translate(const mw_json_part *part, mw_notation_state *state, mw_text text,
                  mw_bytes *json) {
    if (part->notation == MW_WHOLE_JSON)
        return MW_APPEND(json, text.bytes, text.length);
    for (size_t i = 0; i < text.length; i++)
        if (!read_byte(part, state, text.bytes[i], json))
            return false;
    return true;
}

mw_status mw_validate_part(const mw_settings *settings, mw_text text, bool whole,
                           mw_validation *found, mw_error *error) {
    const mw_json_part *part = &settings->json_part;
    if (part->notation == MW_WHOLE_JSON)
        return mw_schema_validate(settings->schema, text, whole, found, error);
    bool ends_value = whole && part->notation != MW_BARE_KEYS;
    mw_notation_state state = {0};
    mw_bytes json = {0};
    mw_status status = MW_OK;
    *found = (mw_validation){MW_NO, false};
    /* The space says that a number has ended. */
    if (mw_set_bytes(&json, mw_text_of(part->before)) && mw_translate(part, &state, text, &json) &&
        (!ends_value || MW_PUSH(&json, ' ')))
        status = mw_schema_validate(settings->schema, mw_text_of(json), whole && !ends_value, found,
                                    error);
    if (ends_value && found->is_valid != MW_NO)
        *found = (mw_validation){MW_YES, false};
    free(json.at);
    return status;
}
