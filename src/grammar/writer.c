#include "grammar/writer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"

void mw_write(mw_writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (w->failed || w->text->count > MW_MAX_GBNF_BYTES)
        return;
    w->failed = !MW_RESERVE(w->text, w->text->count + length + 1);
    if (w->failed)
        return;
    va_start(arguments, format);
    vsnprintf(w->text->at + w->text->count, length + 1, format, arguments);
    va_end(arguments);
    w->text->count += length;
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

void mw_write_repeats(mw_writer *w, size_t least, size_t most) {
    if (most == MW_NO_MOST && least <= 1)
        mw_write(w, least ? "+" : "*");
    else if (most == MW_NO_MOST)
        mw_write(w, "{%zu,}", least);
    else
        mw_write(w, "{%zu,%zu}", least, most);
}

mw_status mw_writer_finish(mw_writer *w, mw_status status, mw_error *error) {
    mw_write(w, "\n");
    MW_ALLOCATED(!w->failed, error);
    if (status == MW_OK && w->text->count > MW_MAX_GBNF_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "the rule's grammar would be over %d bytes",
                       MW_MAX_GBNF_BYTES);
    return status;
}
