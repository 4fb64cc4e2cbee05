/* A user's GBNF, as llama.cpp reads it, in XGrammar's dialect and within our limits. */
#include "grammar/grammar.h"

#include "base/limits.h"
#include "grammar/writer.h"
#include "text/characters.h"

typedef struct {
    mw_text text;
    size_t at, depth;
    mw_writer out;
    mw_error *error;
} scan;

static mw_status refuse(const scan *s, const char *what) {
    size_t line = 1;
    for (size_t i = 0; i < s->at; i++)
        line += s->text.bytes[i] == '\n';
    return mw_fail(s->error, MW_ERROR_UNSUPPORTED, "grammar: line %zu, '%.*s': %s", line,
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

static bool counts_too_far(mw_text count) {
    for (size_t at = 0, value = 0; at < count.length; at++) {
        char digit = count.bytes[at];
        value = digit >= '0' && digit <= '9' ? 10 * value + (size_t)(digit - '0') : 0;
        if (value > MW_MAX_REPEATS)
            return true;
    }
    return false;
}

static mw_status copy_part(scan *s) {
    char first = s->text.bytes[s->at];
    size_t end = first == '#' ? mw_line_end(s->text, s->at) : mw_gbnf_part_end(s->text, s->at);
    mw_text part = mw_part(s->text, s->at, end);
    s->depth += first == '(';
    s->depth -= first == ')' && s->depth;
    bool hint = first == '=' && s->at && s->text.bytes[s->at - 1] == '(';
    if (s->depth > MW_MAX_RULE_DEPTH)
        return refuse(s, "groups nest too deeply");
    if (first == '{' && counts_too_far(part))
        return refuse(s, "a count may be at most " MW_TEXT_OF(MW_MAX_REPEATS));
    if (first == '<' || first == '!' || hint || memchr(part.bytes, 0, part.length))
        return refuse(s, "tokens, lookahead and zero bytes cannot be enforced");
    if (first == '.')
        mw_write(&s->out, "[\\u0000-\\uD7FF\\uE000-\\U0010FFFF]");
    else if (first != '#' && first != '\r')
        mw_write(&s->out, "%.*s", (int)part.length, part.bytes);
    s->at = end;
    return MW_OK;
}

mw_status mw_grammar_from_gbnf(mw_text source, mw_bytes *gbnf, mw_error *error) {
    scan s = {.text = source, .out.text = gbnf, .error = error};
    mw_status status = MW_OK;
    while (status == MW_OK && s.at < source.length)
        status = copy_part(&s);
    return mw_writer_finish(&s.out, status, error);
}
