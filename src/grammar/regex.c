/* The part of regex syntax on which JavaScript and Python agree, and that a grammar can enforce. */
#include "grammar/regex.h"

#include "base/limits.h"
#include "grammar/charset.h"
#include "grammar/grammar.h"
#include "text/characters.h"

#define END MW_NOT_A_CHARACTER

typedef struct {
    mw_text text;
    size_t at, depth;
    bool in_json;
    mw_writer *out;
    mw_error *error;
} parser;

static mw_status refuse(const parser *p, size_t at, const char *what) {
    return mw_fail(p->error, MW_ERROR_UNSUPPORTED, "at byte %zu, '%.*s': %s", at,
                   (int)MW_MIN(p->text.length - at, 12), p->text.bytes + at, what);
}

static uint32_t peek(const parser *p) {
    return p->at < p->text.length ? mw_character_at(p->text, p->at).code : END;
}

static uint32_t take(parser *p) {
    uint32_t code = peek(p);
    p->at += p->at < p->text.length ? mw_character_at(p->text, p->at).length : 0;
    return code;
}

static bool skip(parser *p, const char *expected) {
    size_t length = strlen(expected);
    bool found =
        p->text.length - p->at >= length && !memcmp(p->text.bytes + p->at, expected, length);
    p->at += found ? length : 0;
    return found;
}

static bool is_one_of(uint32_t code, const char *characters) {
    return code && code < 0x80 && strchr(characters, (int)code);
}

/* ---- Characters ---- */

/* Dialects differ beyond ASCII. So a class holds what all agree on, and `widest` what any might. */
static void add_named_class(mw_charset *set, uint32_t letter, bool widest) {
    static const uint32_t spaces[][2] = {
        {0x1C, 0x1F},     {0x85, 0x85},     {0xA0, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200A},
        {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
    const char *ranges = letter == 'd' ? "09" : letter == 'w' ? "09AZ__az" : "\t\r  ";
    for (; *ranges; ranges += 2)
        mw_charset_add(set, (uint32_t)ranges[0], (uint32_t)ranges[1]);
    for (size_t i = 0; widest && letter == 's' && i < MW_COUNT(spaces); i++)
        mw_charset_add(set, spaces[i][0], spaces[i][1]);
    if (widest && letter == 'w')
        mw_charset_add(set, 0x80, MW_LAST_CHARACTER);
}

static uint32_t read_hex(parser *p, size_t digits) {
    uint32_t code = 0;
    while (digits--) {
        int digit = mw_hex_digit(take(p));
        if (digit < 0)
            return END;
        code = code * 16 + (uint32_t)digit;
    }
    return code;
}

/* After a backslash. A named class goes into `set`, and leaves `*code` at END. */
static mw_status read_escape(parser *p, mw_charset *set, bool negated, uint32_t *code) {
    static const char letters[] = "nrtfv", controls[] = "\n\r\t\f\v";
    size_t start = p->at - 1;
    uint32_t letter = take(p);
    *code = END;
    if (is_one_of(letter, "dwsDWS")) {
        mw_charset named = {0};
        bool inverted = letter < 'a';
        add_named_class(&named, letter | 0x20, inverted != negated);
        mw_charset_join(set, &named, inverted);
        return MW_OK;
    }
    if (is_one_of(letter, "123456789k"))
        return refuse(p, start, "a backreference cannot be enforced");
    if (is_one_of(letter, "bBAZz"))
        return refuse(p, start, "a boundary cannot be enforced");
    if (is_one_of(letter, letters))
        *code = (uint32_t)controls[strchr(letters, (int)letter) - letters];
    else if (letter == 'x' || letter == 'u')
        *code = read_hex(p, letter == 'x' ? 2 : 4);
    else if (letter == '_' || !mw_is_letter(letter))
        *code = letter;
    return *code == END ? refuse(p, start, "this escape is not supported") : MW_OK;
}

static mw_status read_member(parser *p, mw_charset *set, bool negated, uint32_t *code) {
    size_t start = p->at;
    if (skip(p, "[:"))
        return refuse(p, start, "a POSIX class is not supported");
    *code = take(p);
    if (*code == END)
        return refuse(p, start, "a class is not closed");
    return *code == '\\' ? read_escape(p, set, negated, code) : MW_OK;
}

static mw_status read_class(parser *p, mw_charset *set) {
    bool negated = skip(p, "^");
    mw_charset members = {0};
    if (peek(p) == ']')
        return refuse(p, p->at, "write \\] for a bracket in a class");
    while (!skip(p, "]")) {
        size_t start = p->at;
        uint32_t first, last;
        MW_TRY(read_member(p, &members, negated, &first));
        last = first;
        if (first != END && skip(p, "-")) {
            if (peek(p) == ']')
                mw_charset_add(&members, '-', '-');
            else
                MW_TRY(read_member(p, &members, negated, &last));
        }
        if (first != END && (last < first || last == END))
            return refuse(p, start, "this is no range");
        if (first != END)
            mw_charset_add(&members, first, last);
    }
    mw_charset_join(set, &members, negated);
    return MW_OK;
}

static mw_charset any_on_line(void) {
    mw_charset ends = {0}, set = {0};
    mw_charset_add(&ends, '\n', '\n');
    mw_charset_add(&ends, '\r', '\r');
    mw_charset_add(&ends, 0x2028, 0x2029);
    mw_charset_join(&set, &ends, true);
    return set;
}

static mw_status write_character(parser *p) {
    size_t start = p->at;
    uint32_t code = take(p);
    mw_charset set = {0};
    if (is_one_of(code, "*+?"))
        return refuse(p, start, "there is nothing to repeat");
    if (is_one_of(code, "^$"))
        return refuse(p, start, "an anchor may stand only at the start or the end");
    if (code == '[')
        MW_TRY(read_class(p, &set));
    else if (code == '.')
        set = any_on_line();
    else if (code == '\\')
        MW_TRY(read_escape(p, &set, false, &code));
    if (!set.count && p->text.bytes[start] != '[')
        mw_charset_add(&set, code, code);
    if (set.overflowed || !mw_charset_write(&set, p->in_json, p->out))
        return refuse(p, start, "this matches no character, or has too many ranges");
    return MW_OK;
}

/* ---- Structure ---- */

static bool read_count(parser *p, size_t *count) {
    size_t start = p->at, value = 0;
    while (is_one_of(peek(p), "0123456789")) {
        size_t digit = take(p) - '0';
        value = MW_MIN(10 * value + digit, (size_t)MW_MAX_REPEATS + 1);
    }
    if (p->at > start)
        *count = value;
    return p->at > start;
}

/* A brace that starts no count is a character. */
static bool read_repeats(parser *p, size_t *least, size_t *most) {
    size_t start = p->at;
    uint32_t code = take(p);
    *least = code == '+';
    *most = code == '?' ? 1 : MW_NO_MOST;
    if (is_one_of(code, "*+?"))
        return true;
    if (code == '{') {
        bool counted = read_count(p, least);
        if (skip(p, ","))
            counted |= read_count(p, most);
        else
            *most = *least;
        if (counted && skip(p, "}"))
            return true;
    }
    p->at = start;
    return false;
}

static mw_status write_alternatives(parser *p, mw_lengths *lengths);

static mw_status write_group(parser *p, mw_lengths *lengths) {
    size_t start = p->at - 1;
    if (skip(p, "?=") || skip(p, "?!") || skip(p, "?<=") || skip(p, "?<!"))
        return refuse(p, start, "lookaround cannot be enforced");
    bool named = skip(p, "?<") || skip(p, "?P<");
    while (named && peek(p) != END && mw_is_letter(peek(p)))
        take(p);
    if (named ? !skip(p, ">") : !skip(p, "?:") && peek(p) == '?')
        return refuse(p, start, "flags and special groups are not supported");
    if (++p->depth > MW_MAX_RULE_DEPTH)
        return refuse(p, start, "groups nest too deeply");
    MW_TRY(write_alternatives(p, lengths));
    p->depth--;
    return skip(p, ")") ? MW_OK : refuse(p, start, "this group is not closed");
}

static mw_status write_item(parser *p, mw_lengths *lengths) {
    size_t least, most;
    *lengths = (mw_lengths){1, 1};
    mw_write(p->out, " ");
    MW_TRY(skip(p, "(") ? write_group(p, lengths) : write_character(p));
    size_t start = p->at;
    if (!read_repeats(p, &least, &most))
        return MW_OK;
    if (least > most || least > MW_MAX_REPEATS || (most != MW_NO_MOST && most > MW_MAX_REPEATS))
        return refuse(p, start, "the count is backwards, or over " MW_TEXT_OF(MW_MAX_REPEATS));
    mw_write_repeats(p->out, least, most);
    lengths->least *= (double)least;
    if (lengths->most > 0)
        lengths->most = most == MW_NO_MOST ? INFINITY : most ? lengths->most * (double)most : 0;
    skip(p, "?"); /* lazy or not, the same texts match */
    return read_repeats(p, &least, &most) ? refuse(p, start, "a repeat is repeated") : MW_OK;
}

static bool skip_end_anchor(parser *p) {
    size_t start = p->at;
    if (!p->depth && skip(p, "$") && (peek(p) == END || peek(p) == '|'))
        return true;
    p->at = start;
    return false;
}

static void write_anything(parser *p, mw_lengths *lengths) {
    mw_charset any = any_on_line();
    mw_write(p->out, " ");
    mw_charset_write(&any, true, p->out);
    mw_write(p->out, "*");
    lengths->most = INFINITY;
}

static bool ends_in_anchor(parser p) {
    mw_bytes unused = {0};
    mw_lengths lengths;
    p.out = &(mw_writer){&unused, .failed = true};
    p.error = NULL;
    while (peek(&p) != END && !is_one_of(peek(&p), "|)"))
        if (skip_end_anchor(&p))
            return true;
        else if (write_item(&p, &lengths) != MW_OK)
            break;
    return false;
}

static mw_status write_sequence(parser *p, mw_lengths *lengths) {
    bool starts = !p->depth && skip(p, "^"), ends = false;
    *lengths = (mw_lengths){0, 0};
    mw_write(p->out, "\"\"");
    if (p->in_json && !p->depth && !starts && ends_in_anchor(*p))
        write_anything(p, lengths);
    while (peek(p) != END && !is_one_of(peek(p), "|)") && !(ends = skip_end_anchor(p))) {
        mw_lengths own;
        MW_TRY(write_item(p, &own));
        *lengths = (mw_lengths){lengths->least + own.least, lengths->most + own.most};
    }
    if (p->in_json && starts && !ends)
        write_anything(p, lengths);
    return MW_OK;
}

static mw_status write_alternatives(parser *p, mw_lengths *lengths) {
    mw_write(p->out, "(");
    MW_TRY(write_sequence(p, lengths));
    while (skip(p, "|")) {
        mw_lengths own;
        mw_write(p->out, " | ");
        MW_TRY(write_sequence(p, &own));
        *lengths = (mw_lengths){fmin(lengths->least, own.least), fmax(lengths->most, own.most)};
    }
    mw_write(p->out, ")");
    return MW_OK;
}

mw_status mw_regex_write(mw_text regex, bool in_json, mw_writer *w, mw_lengths *lengths,
                         mw_error *error) {
    parser p = {.text = regex, .in_json = in_json, .out = w, .error = error};
    MW_TRY(write_alternatives(&p, lengths));
    return p.at < regex.length ? refuse(&p, p.at, "this closes no group") : MW_OK;
}

mw_status mw_grammar_from_regex(mw_text regex, mw_bytes *gbnf, mw_error *error) {
    mw_writer w = {gbnf, false};
    mw_lengths lengths;
    mw_error cause;
    mw_write(&w, "root ::= ");
    mw_status status = mw_regex_write(regex, false, &w, &lengths, &cause);
    if (status != MW_OK)
        mw_describe(error, status, "regex: %s", cause.message);
    return mw_writer_finish(&w, status, error);
}
