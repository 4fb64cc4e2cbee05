#include "grammar/writer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "text/characters.h"

void mw_write(mw_writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (w->text.count + length > MW_MAX_GBNF_BYTES)
        mw_arena_fail(w->arena, MW_ERROR_LIMIT, "the rule's grammar would be over %d bytes",
                      MW_MAX_GBNF_BYTES);
    MW_ARENA_RESERVE(w->arena, &w->text, w->text.count + length + 1);
    va_start(arguments, format);
    vsnprintf(w->text.at + w->text.count, length + 1, format, arguments);
    va_end(arguments);
    w->text.count += length;
}

void mw_write_character(mw_writer *w, uint32_t code) {
    if (code >= ' ' && code < 0x7F && !strchr("\"\\[]^-", (int)code))
        mw_write(w, "%c", (char)code);
    else
        mw_write(w, code > 0xFFFF ? "\\U%08X" : "\\u%04X", code);
}

void mw_write_json_character(mw_writer *w, uint32_t code) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = code && code < 0x80 ? strchr(special, (int)code) : NULL;
    if (found || code < ' ')
        mw_write_character(w, '\\');
    if (found)
        mw_write_character(w, (uint32_t)letters[found - special]);
    else if (code < ' ')
        mw_write(w, "u%04x", code);
    else
        mw_write_character(w, code);
}

void mw_write_json_string(mw_writer *w, mw_text text) {
    mw_write_character(w, '"');
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length)
        mw_write_json_character(w, mw_character_at(text, at).code);
    mw_write_character(w, '"');
}

void mw_write_repeats(mw_writer *w, size_t least, size_t most) {
    if (most == MW_NO_MOST && least <= 1)
        mw_write(w, least ? "+" : "*");
    else if (most == MW_NO_MOST)
        mw_write(w, "{%zu,}", least);
    else
        mw_write(w, "{%zu,%zu}", least, most);
}

void mw_writer_finish(mw_writer *w, mw_bytes *gbnf) {
    mw_write(w, "\n");
    if (!MW_APPEND(gbnf, w->text.at, w->text.count + 1))
        mw_arena_fail(w->arena, MW_ERROR_MEMORY, "out of memory");
    gbnf->count--;
}
