/* Literals that are given to a name which speaks of a secret. The file's language is not known, and
 * one file may hold several, so each notation is tried everywhere. */
#include "text/blanking.h"
#include "text/secret_words.h"

static const char QUOTES[] = "\"'`", STRING_PREFIXES[] = "\\@$bfruBFRUL";
/* These follow a secret's name in code, and are no literals. */
static const char CODE_WORDS[] = "str string bytes int bool boolean number any none null nil "
                                 "undefined true false write read inherit";
/* These carry the value of the name before them, as in `name: PASSWORD, value: ...`. */
static const char VALUE_WORDS[] = "value default string";

typedef struct {
    const mw_blanking *blanking;
    mw_text text;
    /* How far each kind of value has been blanked, so that no text is read again and again. */
    size_t quoted_until, bare_until;
} reading;

typedef struct {
    size_t begin, end;
    mw_name_kind kind;
    bool is_quoted;
} name;

static char byte_at(const reading *r, size_t at) {
    return mw_byte_at(r->text, at);
}

static size_t skip(const reading *r, size_t at, const char *bytes) {
    while (mw_is_among(byte_at(r, at), bytes))
        at++;
    return at;
}

static size_t skip_back(const reading *r, size_t at, const char *bytes) {
    while (mw_is_among(byte_at(r, at - 1), bytes))
        at--;
    return at;
}

static bool is_in_name(char byte) {
    return mw_is_alphanumeric(byte) || byte == '_' || byte == '-';
}

static size_t name_end(const reading *r, size_t at) {
    while (is_in_name(byte_at(r, at)))
        at++;
    return at;
}

static bool ends_line(const reading *r, size_t at) {
    return at >= r->text.length || mw_ends_line((unsigned char)r->text.bytes[at]);
}

/* ---- Quoted values ---- */

/* In `environ["API_KEY"]` the string is a name, and helps elsewhere. */
static bool is_looked_up(const reading *r, size_t quote, mw_text inside) {
    size_t bracket = skip_back(r, quote, "\\") - 1;
    if (!mw_is_among(byte_at(r, bracket), "([") || !is_in_name(byte_at(r, bracket - 1)))
        return false;
    for (size_t at = 0; at < inside.length; at++)
        if (!mw_is_upper(inside.bytes[at]) && inside.bytes[at] != '_')
            return false;
    return mw_kind_of_name(inside) == MW_SECRET_NAME;
}

/* Code inside a JSON string has each of its own backslashes twice, and one before each quote. */
static bool closes(const reading *r, size_t at, size_t opener) {
    size_t backslashes = at - skip_back(r, at, "\\");
    return byte_at(r, opener - 1) == '\\' ? backslashes % 4 == 1 : backslashes % 2 == 0;
}

/* Returns where the string ends. A quote that its line does not close may be an apostrophe, or the
 * end of a string that the name stands in. So it counts only if it starts the value itself. */
static size_t blank_string(const reading *r, size_t opener, bool starts_value) {
    char quote = byte_at(r, opener), closer[] = {quote, quote, quote, '\0'};
    if (!mw_stands_at(r->text, opener, closer))
        closer[1] = '\0';
    size_t begin = opener + strlen(closer), end = begin;
    bool may_break = starts_value && (closer[1] || quote == '`');
    while (
        end < r->text.length &&
        (!ends_line(r, end) || (may_break && end < begin + MW_SECRET_REACH)) &&
        !(byte_at(r, end) == quote && mw_stands_at(r->text, end, closer) && closes(r, end, opener)))
        end++;
    bool is_closed = !ends_line(r, end);
    mw_text inside = mw_part(r->text, begin, MW_MAX(skip_back(r, end, "\\"), begin));
    if ((is_closed || starts_value) && !is_looked_up(r, opener, inside))
        mw_blank(r->blanking, begin, begin + inside.length);
    return is_closed ? end + strlen(closer) : end;
}

/* A statement goes on after a line that ends in an operator. */
static bool ends_statement(const reading *r, size_t at) {
    if (ends_line(r, at) || mw_is_escaped_break(r->text, at))
        return !mw_is_among(byte_at(r, skip_back(r, at, " \t\r") - 1), "=+|\\?");
    return mw_is_among(byte_at(r, at), ",;");
}

/* Blanks every string up to the end of the statement, or of the list that it stands in. */
static void blank_strings(reading *r, size_t from) {
    size_t depth = 0, at = from;
    if (from < r->quoted_until)
        return;
    size_t first = skip(r, skip(r, from, "( \t\r\n"), STRING_PREFIXES);
    while (at < MW_MIN(r->text.length, from + MW_SECRET_REACH)) {
        char byte = byte_at(r, at);
        if (mw_is_among(byte, QUOTES)) {
            at = blank_string(r, at, at == first);
            continue;
        }
        bool is_closer = mw_is_among(byte, ")]}");
        bool opens_body = byte == '{' && at > from && ends_line(r, at + 1) &&
                          !mw_is_among(byte_at(r, skip_back(r, at, " ") - 1), "=:");
        if (!depth && (is_closer || opens_body || ends_statement(r, at)))
            break;
        depth += mw_is_among(byte, "([{");
        depth -= is_closer;
        at++;
    }
    r->quoted_until = at;
}

/* ---- Bare values ---- */

static size_t bare_end(const reading *r, size_t at, const char *stops) {
    while (!ends_line(r, at) && !mw_is_among(byte_at(r, at), stops) &&
           !(mw_is_escaped_break(r->text, at) && byte_at(r, at + 2) == '"'))
        at++;
    return at;
}

/* `${NAME}`, `$(command)`, `{{ name }}` and `$NAME` stand for a value that is elsewhere. */
static bool is_reference(const reading *r, size_t at) {
    size_t end = at + 1;
    while (mw_is_upper(byte_at(r, end)) || byte_at(r, end) == '_')
        end++;
    bool is_variable = end > at + 1 && (ends_line(r, end) || mw_is_among(byte_at(r, end), " \"'"));
    return mw_stands_at(r->text, at, "{{") ||
           (byte_at(r, at) == '$' && (is_variable || mw_is_among(byte_at(r, at + 1), "{(")));
}

/* A call, a member of `self`, a type, or the name itself again. */
static bool is_code(const reading *r, name n, size_t at) {
    size_t first_end = name_end(r, at), end = first_end;
    mw_text first = mw_part(r->text, at, first_end);
    while (byte_at(r, end) == '.' && is_in_name(byte_at(r, end + 1)))
        end = name_end(r, end + 1);
    if (end > first_end && mw_is_one_of(first, "self this process os"))
        return true;
    bool has_ended = ends_line(r, end) || mw_is_among(byte_at(r, skip(r, end, " ")), ",;)=|}");
    if (has_ended && end == first_end)
        return mw_is_one_of(first, CODE_WORDS) ||
               mw_same_text(first, mw_part(r->text, n.begin, n.end));
    mw_text near = mw_part(r->text, 0, MW_MIN(r->text.length, end + MW_SECRET_REACH));
    char last = byte_at(r, skip_back(r, mw_line_end(near, end), " ,;") - 1);
    return end > at && mw_is_among(byte_at(r, end), "([<") && mw_is_among(last, "()]>{");
}

static void blank_bare(reading *r, name n, size_t at, const char *stops) {
    if (at < r->bare_until || n.kind != MW_SECRET_NAME || is_reference(r, at) || is_code(r, n, at))
        return;
    r->bare_until = bare_end(r, at, stops);
    mw_blank(r->blanking, at, r->bare_until);
}

/* Where the name's line starts, if only indentation and a list's mark stand before the name. */
static bool starts_line(const reading *r, name n, size_t *start) {
    *start = skip_back(r, n.begin, " \t-\"'");
    return !*start || ends_line(r, *start - 1);
}

/* In YAML, a value may be all the deeper lines below its name. The keys among them stay. */
static void blank_lines_below(reading *r, name n, size_t at) {
    size_t start;
    if (at < r->bare_until || n.kind != MW_SECRET_NAME || !starts_line(r, n, &start))
        return;
    size_t indent = skip(r, start, " \t-") - start;
    for (at = mw_line_end(r->text, at); at < r->text.length; at = mw_line_end(r->text, at)) {
        start = at + 1;
        at = skip(r, start, " \t-");
        if (at - start <= indent && !ends_line(r, at))
            break;
        size_t key_end = name_end(r, at);
        bool has_key = byte_at(r, key_end) == ':' &&
                       (byte_at(r, key_end + 1) == ' ' || ends_line(r, key_end + 1));
        size_t value = has_key ? skip(r, key_end + 1, " ") : at;
        r->bare_until = mw_line_end(r->text, value);
        if (!is_reference(r, value))
            mw_blank(r->blanking, value, r->bare_until);
    }
}

/* ---- What follows a name ---- */

/* Where the value starts, after `=`, `:`, `:=`, `=>`, `<-` and their like; `at` if none is there.
 */
static size_t past_operator(const reading *r, size_t at) {
    size_t end = at + mw_is_among(byte_at(r, at), "?+!");
    if (mw_stands_at(r->text, at, "<-"))
        return skip(r, at + 2, " \t");
    if (!mw_is_among(byte_at(r, end), "=:") || mw_stands_at(r->text, at, "::"))
        return at;
    end = skip(r, end + 1, "=");
    end += byte_at(r, end) == '>' && byte_at(r, end - 1) == '=';
    return skip(r, end, " \t");
}

static bool starts_string(const reading *r, size_t at) {
    size_t quote = skip(r, at, STRING_PREFIXES);
    return quote - at <= 3 && mw_is_among(byte_at(r, quote), QUOTES);
}

static void blank_assigned(reading *r, name n, size_t at) {
    blank_strings(r, at);
    size_t after_marks = skip(r, at, "|>+- ");
    bool opens_list = mw_is_among(byte_at(r, at), "([{") &&
                      (ends_line(r, at + 1) || starts_string(r, skip(r, at + 1, " ")));
    if (ends_line(r, after_marks) || mw_stands_at(r->text, after_marks - 1, " # "))
        blank_lines_below(r, n, at);
    else if (!starts_string(r, at) && !opens_list)
        blank_bare(r, n, at, n.is_quoted ? ",}" : "");
}

/* `<password>...</password>`, but not the type `List<Token>`. */
static void blank_element(reading *r, name n) {
    if (n.end < r->bare_until || is_in_name(byte_at(r, n.begin - 2)))
        return;
    size_t length = MW_MIN(r->text.length - n.end, (size_t)MW_SECRET_REACH);
    const char *own = r->text.bytes + n.end;
    const char *opened = memchr(own, '>', length), *closer = memmem(own, length, "</", 2);
    if (!opened || !closer)
        return;
    r->bare_until = (size_t)(closer - r->text.bytes);
    mw_blank(r->blanking, (size_t)(opened - r->text.bytes) + 1, r->bare_until);
}

/* `--token abc`, `Bearer abc`, `ENV TOKEN abc`, and `password abc` as a line of its own. */
static void blank_next_word(reading *r, name n, size_t at) {
    mw_text own = mw_part(r->text, n.begin, n.end);
    mw_text near = mw_part(r->text, 0, MW_MIN(r->text.length, at + MW_SECRET_REACH));
    size_t start, end = at;
    while ((unsigned char)mw_byte_at(near, end) > ' ')
        end++;
    bool is_flag = *own.bytes == '-' && byte_at(r, at) != '-';
    bool is_setting = starts_line(r, n, &start) || mw_is_upper(own.bytes[own.length - 1]);
    if (mw_is_among(byte_at(r, at), ")]}{"))
        return;
    if (is_flag || mw_is_one_of(own, "bearer") || (is_setting && ends_line(r, skip(r, end, " \t"))))
        blank_bare(r, n, at, " ");
}

/* A type or a word may stand between, as in `password string = "..."` and `password is "..."`. */
static bool leads_to_string(const reading *r, size_t at) {
    size_t next = skip(r, name_end(r, at), " \t");
    if (byte_at(r, at) == '`' || byte_at(r, next) == '`') /* prose that quotes code */
        return false;
    return mw_is_among(byte_at(r, at), "([{") || starts_string(r, at) || starts_string(r, next) ||
           past_operator(r, next) > next;
}

/* As in `get("TOKEN", "...")`. */
static void blank_second_argument(reading *r, name n, size_t comma) {
    size_t next = skip(r, comma + 1, " \t\r\n"), first = skip_back(r, n.begin, "\"'\\ \t\r\n");
    if (starts_string(r, next) && mw_is_among(byte_at(r, first - 1), "([.,"))
        blank_strings(r, next);
}

static void blank_value(reading *r, name n) {
    size_t end = skip(r, n.end, "\\");
    n.is_quoted = mw_is_among(byte_at(r, end), QUOTES);
    end = n.is_quoted ? skip(r, end, QUOTES) : n.end;
    size_t at = skip(r, skip(r, end, "[]*"), " \t"), value = past_operator(r, at);
    if (byte_at(r, n.begin - 1) == '<')
        blank_element(r, n);
    if (value > at) {
        bool ends_bold = mw_stands_at(r->text, value, "** "); /* in Markdown */
        blank_assigned(r, n, ends_bold ? value + strlen("** ") : value);
    } else if (n.is_quoted && byte_at(r, at) == ',') {
        blank_second_argument(r, n, at);
    } else if (byte_at(r, n.end) == '[' && at == n.end + 1) { /* an index or an array's size */
        blank_strings(r, n.end);
    } else if (leads_to_string(r, at)) {
        blank_strings(r, at);
    } else if (at > end && !n.is_quoted) {
        blank_next_word(r, n, at);
    }
}

void mw_blank_by_name(const mw_blanking *b) {
    const size_t nearest_names = 3; /* tags may stand between a name and its `value` */
    reading r = {b, b->text, 0, 0};
    size_t since_secret = SIZE_MAX / 2;
    for (size_t at = 0; at < r.text.length;) {
        name n = {.begin = at, .end = name_end(&r, at)};
        if (n.end == at) {
            at += mw_is_escaped_break(r.text, at) ? 2 : 1;
            continue;
        }
        mw_text own = mw_part(r.text, n.begin, n.end);
        n.kind = mw_kind_of_name(own);
        since_secret = n.kind == MW_SECRET_NAME ? 0 : since_secret + 1;
        if (since_secret <= nearest_names && mw_is_one_of(own, VALUE_WORDS))
            n.kind = MW_SECRET_NAME;
        if (n.kind != MW_ORDINARY_NAME)
            blank_value(&r, n);
        at = n.end;
    }
}
