/* What can be told of a grammar without compiling it. Its syntax is left to the compiler to check,
 * and its nesting has been limited by then. */
#include "grammar/grammar.h"

#include <ctype.h>

#include "base/limits.h"
#include "text/characters.h"
#include "text/matcher.h"

enum {
    MOST_ROUNDS = 32,
    LONGEST_FORCED = 1 << 14
};

typedef struct {
    double shortest; /* about how many bytes its shortest text has; infinite until one is known */
    double texts;    /* at least so many ways to write one */
} extent;

typedef struct {
    mw_text body;
    extent known;
} production;

typedef struct {
    mw_strings names;
    mw_matcher index;
    MW_ARRAY(production) productions;
    mw_text text; /* that is being read */
    size_t at;
    double longest; /* of the shortest texts of all parts */
} measure;

static char peek(measure *m) {
    while (m->at < m->text.length && isspace((unsigned char)m->text.bytes[m->at]))
        m->at++;
    return (char)(m->at < m->text.length ? m->text.bytes[m->at] : 0);
}

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

/* A name, a literal, a class, a count, or one other byte. */
static mw_text next_part(measure *m) {
    char first = peek(m);
    size_t start = m->at;
    m->at = mw_gbnf_part_end(m->text, start);
    while (is_in_name(first) && m->at < m->text.length && is_in_name(m->text.bytes[m->at]))
        m->at++;
    return mw_part(m->text, start, m->at);
}

static extent extent_of_name(const measure *m, mw_text name) {
    uint32_t state = 0;
    for (size_t at = 0; at < name.length && (state || !at); at++)
        state = mw_matcher_extend(&m->index, state, name.bytes[at]);
    const mw_matcher_state *found = state ? &m->index.at[state] : NULL;
    return found && found->match_length == name.length ? m->productions.at[found->match].known
                                                       : (extent){0, 1};
}

/* The text ends in a zero, so the numbers do too. */
static extent repeated(extent item, mw_text count) {
    double least = *count.bytes == '+', most = *count.bytes == '?' ? 1 : INFINITY;
    if (*count.bytes == '{') {
        const char *comma = memchr(count.bytes, ',', count.length);
        char *end;
        least = (double)strtoul(count.bytes + 1, NULL, 10);
        most = comma ? (double)strtoul(comma + 1, &end, 10) : least;
        most = comma && end == comma + 1 ? INFINITY : most;
    }
    return (extent){least ? least * item.shortest : 0, (most - least + 1) * item.texts};
}

static extent read_alternatives(measure *m);

static extent read_item(measure *m) {
    mw_text part = next_part(m);
    extent item = {*part.bytes == '"' ? fmax((double)part.length - 2, 0) : 1, 1};
    if (*part.bytes == '(')
        item = read_alternatives(m);
    else if (is_in_name(*part.bytes))
        item = extent_of_name(m, part);
    while (peek(m) && strchr("*+?{", peek(m)))
        item = repeated(item, next_part(m));
    return item;
}

/* Up to and with the bracket that closes them. */
static extent read_alternatives(measure *m) {
    extent all = {INFINITY, 0};
    for (bool more = true; more;) {
        extent sequence = {0, 1};
        while (peek(m) && peek(m) != '|' && peek(m) != ')') {
            extent item = read_item(m);
            sequence = (extent){sequence.shortest + item.shortest, sequence.texts * item.texts};
        }
        m->longest = fmax(m->longest, sequence.shortest);
        all = (extent){fmin(all.shortest, sequence.shortest), all.texts + sequence.texts};
        more = peek(m) && *next_part(m).bytes == '|';
    }
    return all;
}

static bool find_productions(measure *m) {
    for (mw_text name = {"", 0}; peek(m);) {
        mw_text part = next_part(m);
        if (is_in_name(*part.bytes))
            name = part;
        if (!name.length || strncmp(part.bytes, "::=", 3) != 0)
            continue;
        m->at += 2;
        if (m->productions.count) {
            mw_text *last = &m->productions.at[m->productions.count - 1].body;
            last->length = (size_t)(name.bytes - last->bytes);
        }
        production added = {mw_part(m->text, m->at, m->text.length), {INFINITY, 1}};
        if (!mw_strings_add(&m->names, name) || !MW_PUSH(&m->productions, added))
            return false;
        name.length = 0;
    }
    return mw_matcher_build(&m->index, &m->names);
}

/* Returns whether some production has turned out to have a text. Rounds go each way in turn, since
 * a grammar may be written from the top down or from the bottom up. */
static bool run_round(measure *m, bool backwards) {
    bool has_learned = false;
    m->longest = 0;
    for (size_t i = 0, count = m->productions.count; i < count; i++) {
        production *own = &m->productions.at[backwards ? count - 1 - i : i];
        m->text = own->body;
        m->at = 0;
        extent found = read_alternatives(m);
        has_learned |= isinf(own->known.shortest) && !isinf(found.shortest);
        own->known = found;
    }
    return has_learned;
}

mw_status mw_grammar_measure(mw_text gbnf, const char *setting, mw_grammar_size *size,
                             mw_error *error) {
    measure m = {.text = gbnf};
    bool found = find_productions(&m), is_open = found;
    for (size_t round = 0; is_open && round < MOST_ROUNDS; round++)
        is_open = run_round(&m, round % 2 == 0);
    extent root = found ? extent_of_name(&m, (mw_text){"root", 4}) : (extent){0};
    /* One text may be written in several ways, so the count gets some slack. */
    *size = (mw_grammar_size){m.longest <= LONGEST_FORCED, root.texts <= 8 * MW_MAX_LISTED};
    mw_strings_release(&m.names);
    free(m.index.at);
    free(m.productions.at);
    MW_ALLOCATED(found, error);
    if (isinf(root.shortest) && !is_open)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "%s allows no text that ends: each way through it leads back into itself",
                       setting);
    return MW_OK;
}
