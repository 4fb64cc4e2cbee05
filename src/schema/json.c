#include "schema/json.h"

#include <stdio.h>

#include "base/limits.h"
#include "schema/decimal.h"
#include "text/characters.h"
#include "text/utf8.h"

typedef struct {
    const char *at, *end;
    mw_json_tree *tree;
    char *strings; /* the room that is left */
    bool whole;
} parser;

static bool skip(parser *p, const char *expected) {
    size_t length = strlen(expected);
    bool found = (size_t)(p->end - p->at) >= length && !memcmp(p->at, expected, length);
    if (found)
        p->at += length;
    return found;
}

static size_t skip_any(parser *p, const char *characters) {
    const char *start = p->at;
    while (p->at < p->end && *p->at && strchr(characters, *p->at))
        p->at++;
    return (size_t)(p->at - start);
}

static bool skip_mark(parser *p, const char *mark) {
    skip_any(p, " \t\r\n");
    return skip(p, mark);
}

static bool read_unit(parser *p, uint32_t *unit) {
    *unit = 0;
    for (size_t i = 0; i < 4; i++) {
        int digit = p->at < p->end ? mw_hex_digit((unsigned char)*p->at++) : -1;
        if (digit < 0)
            return false;
        *unit = *unit * 16 + (uint32_t)digit;
    }
    return true;
}

static bool read_escape(parser *p) {
    static const char letters[] = "\"\\/bfnrt", characters[] = "\"\\/\b\f\n\r\t";
    const char *letter = p->at < p->end && *p->at ? strchr(letters, *p->at) : NULL;
    uint32_t code, low;
    if (letter) {
        *p->strings++ = characters[letter - letters];
        p->at++;
        return true;
    }
    if (!skip(p, "u") || !read_unit(p, &code) || code >> 10 == 0xDC00 >> 10)
        return false;
    if (code >> 10 == 0xD800 >> 10) {
        if (!skip(p, "\\u") || !read_unit(p, &low) || low >> 10 != 0xDC00 >> 10)
            return false;
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    p->strings += mw_spell_character(code, p->strings);
    return true;
}

/* After its opening quotation mark. */
static bool read_string(parser *p, mw_text *text) {
    text->bytes = p->strings;
    while (!skip(p, "\"")) {
        text->length = (size_t)(p->strings - text->bytes);
        text->length -= mw_utf8_unfinished(text->bytes, text->length);
        if (p->at == p->end || (unsigned char)*p->at < ' ')
            return false;
        if (!skip(p, "\\"))
            *p->strings++ = *p->at++;
        else if (!read_escape(p))
            return false;
    }
    text->length = (size_t)(p->strings - text->bytes);
    *p->strings++ = '\0';
    return true;
}

static bool read_number(parser *p, mw_json *value) {
    static const char digits[] = "0123456789";
    skip(p, "-");
    if (!skip(p, "0") && !skip_any(p, digits))
        return false;
    const char *whole_end = p->at;
    if (skip(p, ".") && !skip_any(p, digits))
        return false;
    if (skip(p, "e") || skip(p, "E")) {
        if (!skip(p, "+"))
            skip(p, "-");
        if (!skip_any(p, digits))
            return false;
    }
    value->type = p->at == whole_end ? MW_JSON_INTEGER : MW_JSON_FRACTION;
    return true;
}

/* These return false at an error and at the text's end alike, and leave the value open. */
static bool read_value(parser *p, mw_json *value, size_t depth);

static bool read_members(parser *p, mw_json *value, size_t depth) {
    const char *closer = value->type == MW_JSON_OBJECT ? "}" : "]";
    const mw_json **link = &value->first;
    p->tree->is_too_deep = depth > MW_MAX_RULE_DEPTH;
    if (p->tree->is_too_deep || skip_mark(p, closer) || p->at == p->end)
        return !p->tree->is_too_deep && p->at[-1] == *closer;
    do {
        mw_text key = {"", 0};
        if (*closer == '}' && !(skip_mark(p, "\"") && read_string(p, &key)))
            return false;
        mw_json *member = &p->tree->values[p->tree->count++];
        *member = (mw_json){.is_open = true, .key = key, .parent = value};
        *link = member;
        link = &member->next;
        value->count++;
        if ((*closer == '}' && !skip_mark(p, ":")) || !read_value(p, member, depth))
            return false;
    } while (skip_mark(p, ","));
    return skip_mark(p, closer);
}

static bool read_word(parser *p, mw_json *value) {
    value->text.bytes = p->at;
    if (skip(p, "null"))
        value->type = MW_JSON_NULL;
    else if (skip(p, "true") || skip(p, "false"))
        value->type = MW_JSON_BOOLEAN;
    else if (!read_number(p, value) || (p->at == p->end && !p->whole))
        value->type = 0;
    value->text.length = (size_t)(p->at - value->text.bytes);
    return value->type;
}

static bool read_value(parser *p, mw_json *value, size_t depth) {
    if (skip_mark(p, "\"")) {
        value->type = MW_JSON_STRING;
        value->is_open = !read_string(p, &value->text);
    } else if (skip(p, "{") || skip(p, "[")) {
        value->type = p->at[-1] == '{' ? MW_JSON_OBJECT : MW_JSON_ARRAY;
        value->is_open = !read_members(p, value, depth + 1);
    } else {
        value->is_open = !read_word(p, value);
    }
    return !value->is_open;
}

mw_json_tree mw_json_parse(mw_arena *arena, mw_text text, bool whole) {
    size_t most = 1; /* each later value follows one of these marks */
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == ',' || text.bytes[i] == '[' || text.bytes[i] == '{')
            most++;
    mw_json_tree tree = {mw_arena_alloc(arena, most * sizeof(mw_json)), .count = 1};
    parser p = {text.bytes, text.bytes + text.length, &tree, mw_arena_alloc(arena, text.length + 1),
                whole};
    tree.values->key.bytes = "";
    bool has_ended = read_value(&p, tree.values, 0) && skip_mark(&p, "") && p.at == p.end;
    tree.error_at = (size_t)(p.at - text.bytes);
    if (tree.is_too_deep || (whole && !has_ended))
        tree.values = NULL;
    return tree;
}

bool mw_json_equal(const mw_json *a, const mw_json *b) {
    if (a && b && a->type & MW_JSON_NUMBER && b->type & MW_JSON_NUMBER)
        return mw_decimal_compare(mw_decimal_of(a->text), mw_decimal_of(b->text)) == 0;
    if (!a || !b || a->type != b->type || a->count != b->count)
        return false;
    const mw_json *other = b->first;
    MW_EACH_MEMBER (member, a) {
        if (!mw_json_equal(member,
                           a->type == MW_JSON_OBJECT ? mw_json_member(b, member->key) : other))
            return false;
        other = other->next;
    }
    return mw_same_text(a->text, b->text);
}

/* Of two with one key, the later counts, as in other readers. */
const mw_json *mw_json_member(const mw_json *object, mw_text key) {
    const mw_json *found = NULL;
    if (object && object->type == MW_JSON_OBJECT)
        for (const mw_json *member = object->first; member; member = member->next)
            if (mw_same_text(member->key, key))
                found = member;
    return found;
}

const mw_json *mw_json_get(const mw_json *object, const char *key) {
    return mw_json_member(object, (mw_text){key, strlen(key)});
}

bool mw_json_is(const mw_json *value, mw_json_type type, const char *text) {
    return value && value->type == type && mw_same_text(value->text, (mw_text){text, strlen(text)});
}

void mw_json_pointer(const mw_json *value, char *pointer, size_t room) {
    if (!value->parent) {
        snprintf(pointer, room, "#");
        return;
    }
    mw_json_pointer(value->parent, pointer, room);
    size_t used = strlen(pointer), index = 0;
    for (const mw_json *before = value->parent->first; before != value; before = before->next)
        index++;
    if (value->parent->type == MW_JSON_OBJECT)
        snprintf(pointer + used, room - used, "/%s", value->key.bytes);
    else
        snprintf(pointer + used, room - used, "/%zu", index);
}
