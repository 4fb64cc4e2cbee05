#include "questions/inline/ending.h"

#include "text/definitions.h"
#include "text/utf8.h"

/* A walk through what is written, which notes each place that would be a good end. */
typedef struct {
    const mw_surroundings *around;
    mw_text text;
    bool whole;
    const mw_written *written;
    size_t cursor, confident; /* places in the text, like `at` */
    size_t at;
    mw_possible_ends *ends;
    bool is_short_of_memory;
    mw_nesting nesting; /* from the cursor on */
    bool left_word;     /* it has passed the end of the word that was being typed */
} walk;

/* The walk goes on. Any other value ends it, MW_FINISH_NONE for want of text. */
#define GO_ON ((mw_finish)-1)

static mw_finding comes_next(const walk *w, mw_text wanted) {
    mw_text ahead = mw_part(w->text, w->at, w->text.length);
    if (mw_starts_with(ahead, wanted))
        return MW_YES;
    return !w->whole && mw_starts_with(wanted, ahead) ? MW_TOO_SOON : MW_NO;
}

/* The line that starts there, as far as it is written, less blanks at its end. */
static mw_text line_from(const walk *w, size_t start) {
    size_t end = mw_back_over_blanks(w->text, mw_line_end(w->text, start));
    return mw_part(w->text, start, MW_MAX(end, start));
}

/* Whether one of the next few lines already says this. Past the first, a short line such as `}` or
 * `else:` may well come twice, and so may any line in another block. */
static mw_finding is_next_line(const walk *w, size_t start) {
    const size_t shortest = 8;
    mw_text own = line_from(w, start);
    bool is_whole = w->whole || mw_line_end(w->text, start) < w->text.length;
    for (size_t i = 0; !w->around->rest.length && i < MW_NEXT_LINES; i++) {
        mw_text next = w->around->next_lines[i];
        if (mw_indent_of(next) < mw_indent_of(own))
            break;
        if (next.length - mw_indent_of(next) < (i ? shortest : 1) || !mw_starts_with(next, own))
            continue;
        if (!is_whole || own.length == next.length)
            return is_whole ? MW_YES : MW_TOO_SOON;
    }
    return MW_NO;
}

/* ---- Running into the text after the cursor ---- */

/* Two bytes are evidence enough, and more would ask the model to foresee the rest of the line. */
static mw_finding meets_rest(const walk *w) {
    mw_text rest = w->around->rest;
    if (!rest.length || !mw_is_balanced(&w->nesting))
        return MW_NO;
    size_t length = MW_MIN(rest.length, 2);
    while (length < rest.length && mw_is_continuation(rest.bytes[length]))
        length++;
    return comes_next(w, mw_part(rest, 0, length));
}

/* A comment or a long string that the next line closes. */
static mw_finding meets_long_closer(const walk *w) {
    static const char *const closers[] = {"\"\"\"", "'''", "```", "*/", "-->"};
    mw_text next = w->around->next_lines[0];
    if (next.length)
        next = mw_part(next, mw_skip_blanks(next, 0), next.length);
    for (size_t i = 0; i < MW_COUNT(closers); i++) {
        mw_text closer = {closers[i], strlen(closers[i])};
        if (next.length == closer.length && mw_starts_with(next, closer))
            return comes_next(w, closer);
    }
    return MW_NO;
}

static mw_finding closes_what_is_closed_later(const walk *w) {
    const mw_surroundings *around = w->around;
    if (w->at == w->text.length)
        return MW_NO;
    uint32_t code = mw_character_at(w->text, w->at).code;
    int kind = mw_closes(code);
    if (kind >= 0 && !w->nesting.open[kind] && w->nesting.closed[kind] >= around->may_close[kind] &&
        !(w->nesting.language && w->nesting.has_entered))
        return MW_YES;
    if (around->rest_closes_quote && code == (uint32_t)*around->nesting.closer.bytes &&
        !w->nesting.escaped)
        return MW_YES;
    return meets_long_closer(w);
}

/* ---- What is worth showing ---- */

static double chance_up_to(const walk *w, size_t end) {
    const mw_odds *odds = &w->written->odds;
    double sum = odds->typed_logprob;
    for (size_t i = 0; i < odds->count && w->cursor + odds->steps[i].offset < end; i++)
        sum += odds->steps[i].choice.logprob;
    return fmin(exp(sum), 1);
}

/* As `if n` or `self.`, at the start of a line: it takes longer to read than to type. */
static bool says_nothing(const walk *w, size_t end) {
    const size_t shortest_phrase = 8;
    bool starts_line = mw_skip_blanks(w->text, w->around->line) >= w->cursor;
    size_t first = mw_skip_blanks(w->text, w->cursor);
    return starts_line && end < first + shortest_phrase && !w->written->takes_all;
}

static void note_end(walk *w, size_t end, bool meets_suffix) {
    mw_text text = mw_part(w->text, w->cursor, end);
    if (!w->ends || !text.length)
        return;
    mw_possible_end own = {text, mw_keys_to_type(text), chance_up_to(w, end),
                           mw_line_end(text, 0) < text.length, .meets_suffix = meets_suffix};
    if (!MW_PUSH(w->ends, own))
        w->is_short_of_memory = true;
}

/* ---- What has no place in the file ---- */

/* Control characters and broken ones. */
static bool is_unprintable(uint32_t code) {
    return code == MW_NOT_A_CHARACTER || code == 0x7F || (code < ' ' && code != '\t');
}

static mw_finding is_placeholder(const walk *w) {
    return mw_is_in_placeholder(w->around->unwanted, w->text, w->at, w->whole);
}

/* A space where the file indents with tabs, or the other way round. The star of a comment's line
 * has a space before it in either. */
static mw_finding misindents(const walk *w) {
    char foreign = w->around->foreign_indent;
    if (!foreign || w->at == w->text.length || w->text.bytes[w->at] != foreign ||
        mw_skip_blanks(w->text, mw_line_start(w->text, w->at)) < w->at)
        return MW_NO;
    if (w->at + 1 == w->text.length)
        return w->whole ? MW_YES : MW_TOO_SOON;
    return w->text.bytes[w->at + 1] == '*' ? MW_NO : MW_YES;
}

/* Whether the model has named a function or a type on this line as one of its scope is named. */
static mw_finding defines_twice(const walk *w, size_t start) {
    mw_text line = line_from(w, start);
    mw_definition own = mw_definition_in(line);
    if (!mw_must_be_unique(own))
        return MW_NO;
    size_t name_end = (size_t)(own.name.bytes - w->text.bytes) + own.name.length;
    if (name_end == w->text.length && !w->whole)
        return MW_TOO_SOON;
    if (name_end <= w->cursor || mw_may_overload(w->text, start))
        return MW_NO;
    /* A line that is less indented has opened a scope of its own. */
    for (size_t at = w->around->line; at < start; at = mw_next_line(w->text, at))
        if (line_from(w, at).length && mw_indent_of(line_from(w, at)) < mw_indent_of(line))
            return MW_NO;
    return mw_is_defined(&w->around->defined, mw_indent_of(line), own.name) ? MW_YES : MW_NO;
}

/* ---- The cursor's line ---- */

/* As in `f(a,)` or `x = (1 +)`. */
static bool dangles(const walk *w, size_t end) {
    uint32_t last = end > w->cursor ? mw_character_before(w->text, end).code : '_';
    return !mw_is_letter(last) && mw_closes(last) < 0 && last != '"' && last != '\'' && last != '`';
}

/* A string after a comma or a brace, with no colon in between. */
static bool ends_in_lone_string(const walk *w, size_t end) {
    size_t at = end - 1;
    if (w->text.bytes[at] != '"')
        return false;
    while (at > 1 && (w->text.bytes[at - 1] != '"' || w->text.bytes[at - 2] == '\\'))
        at--;
    at = at ? mw_back_over_blanks(w->text, at - 1) : 0;
    return at && strchr(",{\n", w->text.bytes[at - 1]);
}

/* JSON has a comma between any two values and nowhere else, and no key without its value. */
static bool breaks_json(const walk *w, size_t end) {
    mw_text next = w->around->rest.length ? w->around->rest : w->around->next_lines[0];
    size_t first = mw_skip_blanks(next, 0);
    if (!w->around->is_json || first == next.length || end == w->cursor || w->nesting.closer.length)
        return false;
    bool is_key = next.bytes[first] == '}'
                      ? ends_in_lone_string(w, end)
                      : next.bytes[first] != ':' && comes_next(w, (mw_text){":", 1}) == MW_YES;
    return is_key || dangles(w, end) == (strchr(",:]}", next.bytes[first]) != NULL);
}

/* Notes the walk's place as an end, if the text after the cursor could follow there. `joined`
 * says that the model itself went on with that text. */
static void consider(walk *w, bool joined) {
    mw_text rest = w->around->rest;
    size_t end = MW_MAX(mw_back_over_blanks(w->text, w->at), w->cursor);
    bool word_follows = rest.length && mw_is_letter(mw_character_at(rest, 0).code);
    if (end > w->confident || !mw_is_balanced(&w->nesting) || breaks_json(w, end))
        return;
    if (word_follows && (!joined || end < w->at))
        return;
    if (rest.length && !joined && dangles(w, end))
        return;
    bool ends_line = joined || mw_line_end(w->text, w->at) == w->at;
    if (!ends_line && says_nothing(w, end))
        return;
    if (joined || !w->around->rest_has_words || !w->left_word)
        note_end(w, end, joined && rest.length);
}

static mw_finish judge_position(walk *w) {
    if (w->at == w->text.length && !w->whole)
        return MW_FINISH_NONE;
    mw_finding rest = meets_rest(w), closer = closes_what_is_closed_later(w);
    if (rest == MW_YES || closer == MW_YES) {
        consider(w, rest == MW_YES || !w->around->rest_has_words || w->around->rest_closes_quote);
        return MW_FINISH_SUFFIX;
    }
    mw_finding inside = mw_is_inside_word(w->text, w->at, w->whole);
    if (rest == MW_TOO_SOON || closer == MW_TOO_SOON || inside == MW_TOO_SOON)
        return MW_FINISH_NONE;
    if (inside == MW_NO) {
        consider(w, false);
        w->left_word = true;
    }
    if (w->at == w->text.length)
        return MW_FINISH_END;
    mw_finding placeholder = is_placeholder(w), foreign = misindents(w);
    if (placeholder != MW_NO)
        return placeholder == MW_YES ? MW_FINISH_CONFIDENCE : MW_FINISH_NONE;
    if (foreign != MW_NO)
        return foreign == MW_YES ? MW_FINISH_INDENT : MW_FINISH_NONE;
    return is_unprintable(mw_character_at(w->text, w->at).code) ? MW_FINISH_LINE : GO_ON;
}

static void advance(walk *w) {
    mw_nesting_step(&w->nesting, w->text, w->at);
    w->at += mw_character_at(w->text, w->at).length;
}

static mw_finish walk_first_line(walk *w) {
    mw_finding repeats = is_next_line(w, w->around->line);
    if (repeats != MW_NO) /* nothing is shown until the line turns out to be a new one */
        return repeats == MW_YES ? MW_FINISH_SUFFIX : MW_FINISH_NONE;
    mw_finding is_twice = defines_twice(w, w->around->line);
    if (is_twice != MW_NO)
        return is_twice == MW_YES ? MW_FINISH_REPEAT : MW_FINISH_NONE;
    for (; w->at <= w->confident; advance(w)) {
        mw_finish cause = judge_position(w);
        if (cause != GO_ON)
            return cause;
    }
    return MW_FINISH_CONFIDENCE;
}

/* ---- Later lines, which are shown whole or not at all ---- */

/* Digits aside, so that a numbered list that says one thing again and again counts too. */
static bool are_alike(mw_text a, mw_text b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.length && a.bytes[i] >= '0' && a.bytes[i] <= '9')
            i++;
        while (j < b.length && b.bytes[j] >= '0' && b.bytes[j] <= '9')
            j++;
        if (i == a.length || j == b.length || a.bytes[i] != b.bytes[j])
            return i == a.length && j == b.length;
    }
}

/* A line that only closes a bracket may well come twice. */
static bool is_looping(const walk *w, size_t start) {
    mw_text own = line_from(w, start);
    if (mw_closes(mw_character_at(own, mw_indent_of(own)).code) >= 0)
        return false;
    for (size_t at = 0; at < start; at = mw_line_end(w->text, at) + 1)
        if (are_alike(line_from(w, at), own))
            return true;
    return false;
}

/* A block is the lines as deep as the cursor's, up to the end of the first deeper part and its
 * closer. A body that was empty goes on to its end. */
static bool leaves_block(const walk *w, mw_text line, bool *was_deeper) {
    size_t base = mw_indent_of(line_from(w, w->around->line)), own = mw_indent_of(line);
    bool goes_on = mw_closes(mw_character_at(line, own).code) >= 0 ||
                   mw_is_word_in("else elif except finally", mw_word_at(line, own));
    bool has_ended = own == base && *was_deeper && !goes_on && !w->around->is_empty_body;
    if (own > base)
        *was_deeper = true;
    return own < base || has_ended;
}

static mw_finish judge_line(walk *w, bool *was_deeper) {
    size_t start = w->at, end = mw_line_end(w->text, start);
    mw_text line = line_from(w, start);
    if (w->written->takes_all && line.length && (end < w->text.length || w->whole) &&
        leaves_block(w, line, was_deeper))
        return MW_FINISH_INDENT;
    if (start + line.length > w->confident)
        return MW_FINISH_CONFIDENCE;
    if (end == w->text.length && !w->whole)
        return MW_FINISH_NONE;
    if (is_next_line(w, start) == MW_YES)
        return MW_FINISH_SUFFIX;
    if (defines_twice(w, start) == MW_YES || (line.length && is_looping(w, start)))
        return MW_FINISH_REPEAT;
    for (; w->at < end; advance(w)) {
        if (closes_what_is_closed_later(w) == MW_YES)
            return MW_FINISH_SUFFIX;
        if (is_unprintable(mw_character_at(w->text, w->at).code))
            return MW_FINISH_LINE;
        if (is_placeholder(w) == MW_YES)
            return MW_FINISH_CONFIDENCE;
        if (misindents(w) == MW_YES)
            return MW_FINISH_INDENT;
    }
    if (line.length && mw_is_balanced(&w->nesting) && !breaks_json(w, start + line.length))
        note_end(w, start + line.length, false);
    return GO_ON;
}

static mw_finish walk_later_lines(walk *w) {
    bool was_deeper = false;
    while (w->at < w->text.length) {
        if (!mw_ends_line((unsigned char)w->text.bytes[w->at]))
            return MW_FINISH_LINE;
        advance(w);
        mw_finish cause = judge_line(w, &was_deeper);
        if (cause != GO_ON)
            return cause;
    }
    return MW_FINISH_END;
}

mw_ending mw_find_ending(const mw_surroundings *around, mw_written written,
                         mw_possible_ends *ends) {
    size_t cursor = around->before.count;
    walk w = {.around = around,
              .text = written.text,
              .whole = written.whole,
              .written = &written,
              .cursor = cursor,
              .confident = cursor + written.confident,
              .at = cursor,
              .ends = ends,
              .nesting = around->nesting};
    /* The cursor may stand inside a character. */
    for (w.at = around->line; w.at < cursor;)
        w.at += mw_character_at(w.text, w.at).length;
    mw_finish cause = walk_first_line(&w);
    bool goes_on = cause == MW_FINISH_LINE && written.has_lines && !around->rest.length;
    if (goes_on)
        cause = walk_later_lines(&w);
    return (mw_ending){cause, goes_on, w.is_short_of_memory};
}
