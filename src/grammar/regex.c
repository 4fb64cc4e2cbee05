/* The part of regex syntax on which JavaScript and Python agree, and that an automaton can enforce.
 */
#include "grammar/regex.h"

#include "base/limits.h"
#include "grammar/automaton.h"
#include "grammar/grammar.h"

#define END MW_NOT_A_CHARACTER

typedef struct {
    mw_terms *t;
    mw_text text;
    size_t at, depth;
    bool anywhere, widely;
    const char *position;
} parser;

__attribute__((noreturn)) static void refuse(const parser *p, size_t at, const char *what) {
    mw_arena_fail(p->t->arena, MW_ERROR_UNSUPPORTED, "%s at byte %zu, '%.*s': %s", p->position, at,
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

/* After a backslash. A named class goes into `set`, and gives END. */
static uint32_t read_escape(parser *p, mw_charset *set, bool negated) {
    static const char letters[] = "nrtfv", controls[] = "\n\r\t\f\v";
    size_t start = p->at - 1;
    uint32_t letter = take(p), code = END;
    if (is_one_of(letter, "dwsDWS")) {
        mw_charset named = {0};
        bool inverted = letter < 'a';
        add_named_class(&named, letter | 0x20, (inverted != negated) != p->widely);
        mw_charset_join(set, &named, inverted);
        return END;
    }
    if (is_one_of(letter, "123456789k"))
        refuse(p, start, "a backreference cannot be enforced");
    if (is_one_of(letter, "bBAZz"))
        refuse(p, start, "a boundary cannot be enforced");
    if (is_one_of(letter, letters))
        code = (uint32_t)controls[strchr(letters, (int)letter) - letters];
    else if (letter == 'x' || letter == 'u')
        code = read_hex(p, letter == 'x' ? 2 : 4);
    else if (letter == '_' || !mw_is_letter(letter))
        code = letter;
    if (code == END)
        refuse(p, start, "this escape is not supported");
    return code;
}

static uint32_t read_member(parser *p, mw_charset *set, bool negated) {
    size_t start = p->at;
    if (skip(p, "[:"))
        refuse(p, start, "a POSIX class is not supported");
    uint32_t code = take(p);
    if (code == END)
        refuse(p, start, "a class is not closed");
    return code == '\\' ? read_escape(p, set, negated) : code;
}

static void read_class(parser *p, mw_charset *set) {
    bool negated = skip(p, "^");
    mw_charset members = {0};
    if (peek(p) == ']')
        refuse(p, p->at, "write \\] for a bracket in a class");
    while (!skip(p, "]")) {
        size_t start = p->at;
        uint32_t first = read_member(p, &members, negated), last = first;
        if (first != END && skip(p, "-")) {
            if (peek(p) == ']')
                mw_charset_add(&members, '-', '-');
            else
                last = read_member(p, &members, negated);
        }
        if (first != END && (last < first || last == END))
            refuse(p, start, "this is no range");
        if (first != END)
            mw_charset_add(&members, first, last);
    }
    mw_charset_join(set, &members, negated);
}

/* Python's dot leaves out only a newline, and JavaScript's every line end. */
static void add_any_on_line(const parser *p, mw_charset *set) {
    mw_charset ends = {0};
    mw_charset_add(&ends, '\n', '\n');
    if (!p->widely) {
        mw_charset_add(&ends, '\r', '\r');
        mw_charset_add(&ends, 0x2028, 0x2029);
    }
    mw_charset_join(set, &ends, true);
}

static mw_term *read_character(parser *p) {
    size_t start = p->at;
    uint32_t code = take(p);
    mw_charset set = {0};
    if (is_one_of(code, "*+?"))
        refuse(p, start, "there is nothing to repeat");
    if (code == '^' || code == '$')
        return code == '^' ? mw_at_start(p->t) : mw_ahead(p->t, p->t->empty);
    if (code == '[')
        read_class(p, &set);
    else if (code == '.')
        add_any_on_line(p, &set);
    else if (code != '\\' || (code = read_escape(p, &set, false)) != END)
        mw_charset_add(&set, code, code);
    bool is_surrogate = set.count == 1 && set.at->first >= 0xD800 && set.at->last < 0xE000;
    if (set.overflowed || is_surrogate)
        refuse(p, start, "this matches no character, or has too many ranges");
    return mw_one_of(p->t, &set);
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
        bool is_range = skip(p, ",");
        if (is_range)
            read_count(p, most);
        else
            *most = *least;
        if (!counted && is_range && peek(p) == '}')
            refuse(p, start, "only Python takes this for a count, so write a 0 before the comma");
        if (counted && skip(p, "}"))
            return true;
    }
    p->at = start;
    return false;
}

static mw_term *read_alternatives(parser *p);

static mw_term *read_group(parser *p) {
    size_t start = p->at - 1;
    bool forbids = skip(p, "?!"), looks_ahead = forbids || skip(p, "?=");
    if (skip(p, "?<=") || skip(p, "?<!"))
        refuse(p, start, "lookbehind cannot be enforced");
    bool named = skip(p, "?<") || skip(p, "?P<");
    while (named && peek(p) != END && mw_is_letter(peek(p)))
        take(p);
    if (named ? !skip(p, ">") : !skip(p, "?:") && peek(p) == '?')
        refuse(p, start, "flags and special groups are not supported");
    if (++p->depth > MW_MAX_RULE_DEPTH)
        refuse(p, start, "groups nest too deeply");
    p->widely ^= forbids;
    mw_term *inside = read_alternatives(p);
    p->widely ^= forbids;
    p->depth--;
    if (!skip(p, ")"))
        refuse(p, start, "this group is not closed");
    if (!looks_ahead)
        return inside;
    inside = mw_then(p->t, inside, p->t->all);
    return mw_ahead(p->t, forbids ? mw_not(p->t, inside) : inside);
}

static mw_term *read_item(parser *p) {
    size_t least, most;
    mw_term *item = skip(p, "(") ? read_group(p) : read_character(p);
    size_t start = p->at;
    if (!read_repeats(p, &least, &most))
        return item;
    if (least > most || least > MW_MAX_REPEATS || (most != MW_NO_MOST && most > MW_MAX_REPEATS))
        refuse(p, start, "the count is backwards, or over " MW_TEXT_OF(MW_MAX_REPEATS));
    if (least > 1 && item->may_be_empty == MW_TOO_SOON)
        refuse(p, start, "an anchor or a lookahead cannot be counted");
    item = mw_repeat(p->t, item, least, most);
    skip(p, "?"); /* lazy or not, the same texts match */
    if (read_repeats(p, &least, &most))
        refuse(p, start, "a repeat is repeated");
    return item;
}

static bool skip_end_anchor(parser *p) {
    size_t start = p->at;
    if (!p->depth && skip(p, "$") && (peek(p) == END || peek(p) == '|'))
        return true;
    p->at = start;
    return false;
}

/* The outermost anchors are left out, so that most terms are plain. */
static mw_term *read_sequence(parser *p) {
    mw_term_list items = {0};
    bool searches = p->anywhere && !p->depth, starts = !p->depth && skip(p, "^"), ends = false;
    for (size_t anchored = 0;
         peek(p) != END && !is_one_of(peek(p), "|)") && !(ends = skip_end_anchor(p));) {
        MW_ARENA_PUSH(p->t->arena, &items, read_item(p));
        anchored += items.at[items.count - 1]->may_be_empty == MW_TOO_SOON;
        if (anchored > MW_MAX_RULE_DEPTH)
            refuse(p, p->at, "there are too many anchors and lookaheads");
    }
    mw_term *rest = searches && !ends ? p->t->all : p->t->empty;
    while (items.count)
        rest = mw_then(p->t, items.at[--items.count], rest);
    return searches && !starts ? mw_then(p->t, p->t->all, rest) : rest;
}

static mw_term *read_alternatives(parser *p) {
    mw_term_list all = {0};
    do
        MW_ARENA_PUSH(p->t->arena, &all, read_sequence(p));
    while (skip(p, "|"));
    return mw_any_of(p->t, all);
}

mw_term *mw_read_regex(mw_terms *t, mw_text regex, unsigned flags, const char *position) {
    parser p = {t, regex, .anywhere = flags & MW_ANYWHERE, .widely = flags & MW_WIDELY,
                .position = position};
    mw_term *term = read_alternatives(&p);
    if (p.at < regex.length)
        refuse(&p, p.at, "this closes no group");
    return term;
}

/* ---- The setting ---- */

typedef struct {
    mw_arena arena;
    mw_text regex;
    mw_bytes *gbnf;
} translation;

static void translate(void *user) {
    translation *own = user;
    mw_writer out = {.arena = &own->arena};
    mw_terms t;
    mw_terms_begin(&t, &own->arena);
    mw_term_rule rule =
        mw_write_automaton(&t, mw_read_regex(&t, own->regex, 0, "regex:"), false, &out);
    if (!rule.name)
        mw_arena_fail(&own->arena, rule.is_too_large ? MW_ERROR_LIMIT : MW_ERROR_ARGUMENT,
                      "regex %s",
                      rule.is_too_large ? "has too many states to enforce its lookahead or anchors"
                                        : "allows no text");
    mw_write(&out, "\nroot ::= %s", rule.name);
    mw_writer_finish(&out, own->gbnf);
}

mw_status mw_grammar_from_regex(mw_text regex, mw_bytes *gbnf, mw_error *error) {
    translation own = {.regex = regex, .gbnf = gbnf};
    mw_status status = mw_arena_run(&own.arena, translate, &own, error);
    mw_arena_release(&own.arena);
    return status;
}
