#include "text/definitions.h"

#include "text/utf8.h"

static const char MODIFIERS[] = "export default async pub crate static public private protected "
                                "abstract declare unsafe extern inline final override readonly";
static const char FUNCTION_KEYWORDS[] = "def function fn func fun";
static const char TYPE_KEYWORDS[] = "class interface trait type struct enum";
static const char VARIABLE_KEYWORDS[] = "const let var val define";
/* A line that starts with one of these is no function's header, whatever brackets follow. */
static const char STATEMENTS[] = "if for while switch return else await new catch match throw";

mw_text mw_word_at(mw_text text, size_t at) {
    size_t end = at;
    while (end < text.length && mw_is_word_byte((unsigned char)text.bytes[end]))
        end++;
    return mw_part(text, at, end);
}

bool mw_is_word_in(const char *list, mw_text word) {
    char own[16] = "";
    if (!word.length || word.length >= sizeof own)
        return false;
    memcpy(own, word.bytes, word.length);
    return mw_is_listed(list, own);
}

/* ---- One line ---- */

/* What follows a part of the line, from its first byte that is no blank. */
static mw_text after(mw_text line, mw_text part) {
    size_t end = (size_t)(part.bytes - line.bytes) + part.length;
    return mw_part(line, mw_skip_blanks(line, end), line.length);
}

static bool starts_with_any(mw_text text, const char *bytes) {
    return text.length && *text.bytes && strchr(bytes, *text.bytes);
}

static mw_text without_modifiers(mw_text line) {
    if (starts_with_any(line, "#")) /* #define */
        line = mw_part(line, 1, line.length);
    for (mw_text word; mw_is_word_in(MODIFIERS, word = mw_word_at(line, 0));) {
        mw_text rest = after(line, word);
        if (rest.length > 7 && !memcmp(rest.bytes, "(crate)", 7))
            rest = after(rest, mw_part(rest, 0, 7));
        if (!mw_word_at(rest, 0).length) /* so it was a name */
            break;
        line = rest;
    }
    return line;
}

/* In C, `struct` and `enum` also start a use of the type. */
static mw_definition after_keyword(mw_text keyword, mw_text rest) {
    mw_text name = mw_word_at(rest, 0);
    if (mw_is_word_in("mut", name))
        name = mw_word_at(after(rest, name), 0);
    mw_text later = after(rest, name);
    if (!name.length)
        return (mw_definition){0};
    if (mw_is_word_in(FUNCTION_KEYWORDS, keyword))
        return (mw_definition){MW_DEFINES_FUNCTION, name, true};
    bool is_use = mw_word_at(later, 0).length || starts_with_any(later, "*");
    if (mw_is_word_in(TYPE_KEYWORDS, keyword) && !(is_use && mw_is_word_in("struct enum", keyword)))
        return (mw_definition){MW_DEFINES_TYPE, name, true};
    if (mw_is_word_in(VARIABLE_KEYWORDS, keyword) && (!is_use || mw_is_word_in("define", keyword)))
        return (mw_definition){MW_DEFINES_VARIABLE, name, true};
    return (mw_definition){0};
}

/* `name = `, `name := ` or `name: type = `. A comma at the end makes it an argument. */
static bool assigns(mw_text rest) {
    if (rest.length < 2 || rest.bytes[rest.length - 1] == ',')
        return false;
    if (*rest.bytes == ':')
        return rest.bytes[1] == '=' ||
               (rest.bytes[1] == ' ' && memmem(rest.bytes, rest.length, " = ", 3));
    return *rest.bytes == '=' && !strchr("=>", rest.bytes[1]);
}

/* As C and Java write a function, and JavaScript a method: words, its name, brackets and a brace.
 * Go has its receiver in brackets before the name. */
static mw_definition header_without_keyword(mw_text line) {
    mw_text name = mw_word_at(line, 0), rest = after(line, name);
    const char *closer = memchr(line.bytes, ')', line.length);
    if (mw_is_word_in(STATEMENTS, name) || line.bytes[line.length - 1] != '{' ||
        memmem(line.bytes, line.length, "=>", 2) || memmem(line.bytes, line.length, "({", 2))
        return (mw_definition){0};
    if (mw_is_word_in("func", name) && closer)
        rest = after(line, (mw_text){closer, 1});
    while (name.length && (starts_with_any(rest, "*&") || mw_word_at(rest, 0).length)) {
        while (starts_with_any(rest, "*&"))
            rest = after(rest, mw_part(rest, 0, 1));
        name = mw_word_at(rest, 0);
        rest = after(rest, name);
    }
    if (!name.length || !starts_with_any(rest, "(") || !closer)
        return (mw_definition){0};
    return (mw_definition){MW_DEFINES_FUNCTION, name, false};
}

mw_definition mw_definition_in(mw_text line) {
    size_t begin = mw_indent_of(line);
    line = without_modifiers(
        mw_part(line, begin, MW_MAX(mw_back_over_blanks(line, line.length), begin)));
    mw_text first = mw_word_at(line, 0), rest = after(line, first);
    if (!first.length)
        return (mw_definition){0};
    mw_definition found = after_keyword(first, rest);
    if (found.kind)
        return found;
    if (assigns(rest))
        return (mw_definition){MW_DEFINES_VARIABLE, first, false};
    if (mw_is_word_in("self this", first) && starts_with_any(rest, ".")) {
        mw_text member = mw_word_at(rest, 1);
        if (member.length && assigns(after(rest, member)))
            return (mw_definition){MW_DEFINES_MEMBER, member, false};
    }
    return header_without_keyword(line);
}

/* ---- Scopes, by indentation ---- */

size_t mw_previous_line(mw_text text, size_t line) {
    bool is_crlf = line > 1 && !memcmp(text.bytes + line - 2, "\r\n", 2);
    return mw_line_start(text, line - (is_crlf ? 2 : 1));
}

static bool continues_header(mw_text line) {
    return starts_with_any(mw_part(line, mw_indent_of(line), line.length), ")]{");
}

size_t mw_enclosing_line(mw_text text, size_t line) {
    size_t indent = mw_indent_of(mw_line_at(text, line));
    while (line > 0 && indent > 0) {
        line = mw_previous_line(text, line);
        mw_text own = mw_line_at(text, line);
        if (!mw_is_blank_line(own) && mw_indent_of(own) < indent && !continues_header(own))
            return line;
    }
    return SIZE_MAX;
}

size_t mw_body_end(mw_text text, size_t line) {
    size_t indent = mw_indent_of(mw_line_at(text, line));
    for (line = mw_next_line(text, line); line < text.length; line = mw_next_line(text, line)) {
        mw_text own = mw_line_at(text, line);
        if (!mw_is_blank_line(own) && mw_indent_of(own) <= indent && !continues_header(own))
            break;
    }
    return line;
}
