/* Writes GBNF, and remembers if memory ran short so that callers need ask only at the end. */
#ifndef MW_GRAMMAR_WRITER_H
#define MW_GRAMMAR_WRITER_H

#include "base/base.h"

typedef struct {
    mw_bytes *text;
    bool failed;
} mw_writer;

#define MW_NO_MOST SIZE_MAX

__attribute__((format(printf, 2, 3))) void mw_write(mw_writer *w, const char *format, ...);
/* A character as it stands in a literal or a class. */
void mw_write_character(mw_writer *w, uint32_t code);
/* Inside a literal: the character as it stands in a JSON string. */
void mw_write_json_character(mw_writer *w, uint32_t code);
/* What follows an item that comes so many times. */
void mw_write_repeats(mw_writer *w, size_t least, size_t most);
/* Passes the status on, unless memory ran short or the grammar is too large. */
mw_status mw_writer_finish(mw_writer *w, mw_status status, mw_error *error);

#endif
