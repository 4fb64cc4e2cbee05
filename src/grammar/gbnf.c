/* A user's GBNF, as llama.cpp reads it, in XGrammar's dialect and within our limits. */
#include "grammar/grammar.h"

#include "base/limits.h"
#include "grammar/writer.h"
#include "text/characters.h"
#include "text/utf8.h"

#define NO_ITEM SIZE_MAX

typedef struct {
    mw_arena arena;
    mw_text text;
    size_t at, depth;
    size_t items[MW_MAX_RULE_DEPTH + 1]; /* at each depth, where the last item starts in `out` */
    size_t repeats;                      /* that have followed it */
    mw_writer out;
    mw_bytes *gbnf;
} scan;

__attribute__((noreturn)) static void refuse(scan *s, const char *what) {
    size_t line = 1;
    for (size_t at = 0; (at = mw_line_end(s->text, at)) < s->at; at++)
        line += s->text.bytes[at] == '\n' || s->text.bytes[at + 1] != '\n';
    mw_arena_fail(&s->arena, MW_ERROR_UNSUPPORTED, "grammar: line %zu, '%.*s': %s", line,
                  (int)MW_MIN(mw_line_end(s->text, s->at) - s->at, 20), s->text.bytes + s->at,
                  what);
}

size_t mw_gbnf_part_end(mw_text gbnf, size_t at) {
    char first = gbnf.bytes[at++], closer = (char)(first == '"' ? '"' : first + 2);
    if (first != '"' && first != '[' && first != '{')
        return at;
    while (at < gbnf.length && gbnf.bytes[at] != closer)
        at += gbnf.bytes[at] == '\\' ? 2 : 1;
    return MW_MIN(at + 1, gbnf.length);
}

/* Moves past blanks, line ends and comments. */
static size_t skip_space(mw_text text, size_t at) {
    while (at < text.length && text.bytes[at] && strchr(" \t\r\n#", text.bytes[at]))
        at = text.bytes[at] == '#' ? mw_line_end(text, at) : at + 1;
    return at;
}

/* ---- Literals and classes, whose escapes differ from XGrammar's ---- */

static uint32_t read_character(scan *s, mw_text part, size_t *at) {
    static const char letters[] = "nrt", controls[] = "\n\r\t";
    bool is_escaped = part.bytes[*at] == '\\' && *at + 1 < part.length;
    mw_character own = mw_character_at(part, *at + is_escaped);
    *at += is_escaped + own.length;
    if (!own.code || own.code == MW_NOT_A_CHARACTER)
        refuse(s, "zero bytes and broken characters cannot be enforced");
    const char *letter = is_escaped && own.code < 0x80 ? strchr(letters, (int)own.code) : NULL;
    size_t digits = own.code == 'x' ? 2 : own.code == 'u' ? 4 : own.code == 'U' ? 8 : 0;
    if (!is_escaped || !digits)
        return letter ? (uint32_t)controls[letter - letters] : own.code;
    for (own.code = 0; digits > 0; digits--) {
        int digit = *at < part.length ? mw_hex_digit((unsigned char)part.bytes[(*at)++]) : -1;
        if (digit < 0)
            refuse(s, "an escape lacks digits");
        own.code = 16 * own.code + (uint32_t)digit;
    }
    return MW_MIN(own.code, 0x10FFFF);
}

static void copy_characters(scan *s, mw_text part) {
    char closer = *part.bytes == '[' ? ']' : '"';
    size_t at = 1 + (closer == ']' && part.length > 1 && part.bytes[1] == '^');
    if (part.length < 2 || part.bytes[part.length - 1] != closer)
        refuse(s, "this is not closed");
    mw_write(&s->out, "%.*s", (int)at, part.bytes);
    for (part.length--; at < part.length;) {
        mw_write_character(&s->out, read_character(s, part, &at));
        if (closer == ']' && at + 1 < part.length && part.bytes[at] == '-') {
            at++;
            mw_write(&s->out, "-");
            mw_write_character(&s->out, read_character(s, part, &at));
        }
    }
    mw_write(&s->out, "%c", closer);
}

/* ---- Structure ---- */

/* XGrammar takes only one repeat after an item, so the item and its earlier ones become a group. */
static void copy_repeat(scan *s, mw_text part) {
    size_t item = s->items[s->depth], value = 0;
    if (item == NO_ITEM || s->repeats > 8)
        refuse(s, "there is nothing to repeat, or too many repeats");
    if (s->repeats++) {
        mw_write(&s->out, "))"); /* the second only makes room */
        memmove(s->out.text.at + item + 1, s->out.text.at + item, s->out.text.count - item - 1);
        s->out.text.at[item] = '(';
    }
    for (size_t at = 0; at < part.length; at++) {
        char byte = part.bytes[at];
        value = byte >= '0' && byte <= '9' ? 10 * value + (size_t)(byte - '0') : 0;
        if (value > MW_MAX_REPEATS)
            refuse(s, "a count may be at most " MW_TEXT_OF(MW_MAX_REPEATS));
        if ((unsigned char)byte > ' ')
            mw_write(&s->out, "%c", byte);
    }
}

static bool is_in_name(char byte) {
    return byte == '-' || ((unsigned char)byte < 0x80 && mw_is_word_byte((unsigned char)byte));
}

/* Any alternative may be empty, so each starts with an empty literal. */
static void begin_alternative(scan *s, const char *mark) {
    mw_write(&s->out, " %s \"\"", mark);
    s->items[s->depth] = NO_ITEM;
}

/* XGrammar reads some names as numbers or as truth values. */
static size_t copy_name(scan *s) {
    size_t end = s->at;
    while (end < s->text.length && is_in_name(s->text.bytes[end]))
        end++;
    const char *name =
        mw_arena_format(&s->arena, "%.*s", (int)(end - s->at), s->text.bytes + s->at);
    size_t next = skip_space(s->text, end);
    bool defines = s->text.length - next >= 3 && !memcmp(s->text.bytes + next, "::=", 3);
    bool is_reserved = *name <= '9' || mw_is_listed("true false", name);
    mw_write(&s->out, "%s%s%s", defines ? "\n" : "", is_reserved ? "_" : "", name);
    if (defines)
        begin_alternative(s, "::=");
    return defines ? next + 3 : end;
}

static void copy_part(scan *s) {
    char first = s->text.bytes[s->at];
    size_t end = mw_gbnf_part_end(s->text, s->at);
    mw_text part = mw_part(s->text, s->at, end);
    bool repeats = first && strchr("*+?{", first);
    s->repeats *= repeats;
    if (!repeats && first != ')') {
        s->items[s->depth] = s->out.text.count;
        mw_write(&s->out, " ");
    }
    if (repeats)
        copy_repeat(s, part);
    else if (first == '"' || first == '[')
        copy_characters(s, part);
    else if (first == '.')
        mw_write(&s->out, "[\\u0000-\\uD7FF\\uE000-\\U0010FFFF]");
    else if (is_in_name(first))
        end = copy_name(s);
    else if (first == '|' || (first == '(' && ++s->depth <= MW_MAX_RULE_DEPTH))
        begin_alternative(s, first == '|' ? "|" : "(");
    else if (first == ')' && s->depth-- > 0)
        mw_write(&s->out, ")");
    else
        refuse(s, first == '(' ? "groups nest too deeply"
                               : "this is out of place; tokens and lookahead cannot be enforced");
    s->at = end;
}

static void translate(void *user) {
    scan *s = user;
    while ((s->at = skip_space(s->text, s->at)) < s->text.length)
        copy_part(s);
    mw_writer_finish(&s->out, s->gbnf);
}

mw_status mw_grammar_from_gbnf(mw_text source, mw_bytes *gbnf, mw_error *error) {
    scan s = {.text = source, .items = {NO_ITEM}, .out.arena = &s.arena, .gbnf = gbnf};
    mw_status status = mw_arena_run(&s.arena, translate, &s, error);
    mw_arena_release(&s.arena);
    return status;
}
