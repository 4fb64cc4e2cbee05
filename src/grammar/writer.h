/* Writes GBNF. */
#ifndef MW_GRAMMAR_WRITER_H
#define MW_GRAMMAR_WRITER_H

#include "grammar/arena.h"

typedef struct {
    mw_arena *arena;
    mw_bytes text; /* followed by a zero, once there is any */
} mw_writer;

#define MW_NO_MOST SIZE_MAX

__attribute__((format(printf, 2, 3))) void mw_write(mw_writer *w, const char *format, ...);
/* A character as it stands in a literal or a class. */
void mw_write_character(mw_writer *w, uint32_t code);
/* Inside a literal: the character as it stands in a JSON string; and a whole such string. */
void mw_write_json_character(mw_writer *w, uint32_t code);
void mw_write_json_string(mw_writer *w, mw_text text);
/* What follows an item that comes so many times. */
void mw_write_repeats(mw_writer *w, size_t least, size_t most);
/* Appends the grammar to memory that outlives the arena, with a zero after it. */
void mw_writer_finish(mw_writer *w, mw_bytes *gbnf);

#endif
