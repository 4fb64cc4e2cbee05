/* Reading files, whole or by the line. */
#ifndef MW_INPUT_H
#define MW_INPUT_H

#include "base/base.h"
#include "midword/midword.h"

/* A file, or with "-" standard input. */
mw_status read_whole(const char *path, size_t limit, mw_bytes *bytes, mw_error *error);
/* The same, less any byte-order mark. It must be UTF-8 or like it, and is followed by a zero. */
mw_status read_text(const char *path, size_t limit, mw_bytes *text, mw_error *error);

typedef struct {
    int file;
    const char *name;
    mw_bytes buffer;
    size_t start, scanned;
    size_t skipped; /* of a line that is too long */
    bool ended;
} line_reader;

typedef enum {
    LINE_READY,
    LINE_TOO_LONG,
    LINE_LATER,
    LINE_END
} line_state;

enum {
    MAX_LINE_BYTES = 32 << 20,
    MAX_SKIPPED_BYTES = 4 * MAX_LINE_BYTES /* past this, the input is not made of lines */
};

mw_status lines_open(line_reader *reader, const char *path, mw_error *error);
void lines_close(line_reader *reader);
/* Skips blank lines. Unless `wait`, it never blocks. The line holds until the next call. */
mw_status lines_next(line_reader *reader, bool wait, line_state *state, mw_text *line,
                     mw_error *error);

#endif
