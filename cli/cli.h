#ifndef MW_CLI_H
#define MW_CLI_H

#include <stdio.h>

#include "flags.h"

/* A closed pipe ends the program quietly. */
#define CLI_PIPE_CLOSED MW_ERROR_CANCELLED

typedef struct {
    double shown; /* when it was last drawn; 0 until there is something to show */
} progress_bar;

typedef struct {
    const command *command;
    json_t *fields, *arguments;
    mw_model_options options;
    mw_model *model;
    progress_bar bar;
    bool some_failed; /* a batch line did, and has said so itself */
    mw_error error;
} cli;

/* ---- main.c ---- */
const char *cli_text(const cli *c, const char *field);
bool cli_is_on(const cli *c, const char *field);
mw_status cli_open_model(cli *c);

/* ---- input.c ---- */
/* A file, or with "-" standard input. */
mw_status read_whole(const char *path, size_t limit, mw_bytes *bytes, mw_error *error);

typedef struct {
    int file;
    const char *name;
    mw_bytes buffer;
    size_t start, scanned;
    bool ended, too_long;
} line_reader;

typedef enum {
    LINE_READY,
    LINE_TOO_LONG,
    LINE_LATER,
    LINE_END
} line_state;
enum {
    MAX_LINE_BYTES = 32 << 20
};

mw_status lines_open(line_reader *reader, const char *path, mw_error *error);
void lines_close(line_reader *reader);
/* Skips blank lines. Unless `wait`, it never blocks. The line holds until the next call. */
mw_status lines_next(line_reader *reader, bool wait, line_state *state, mw_text *line,
                     mw_error *error);

/* ---- terminal.c ---- */
mw_status flush_output(mw_error *error);
/* Takes the object. */
mw_status print_json(json_t *object, mw_error *error);
/* On a terminal, control characters are shown and not obeyed. */
void print_text(const char *bytes, size_t length);
/* Writes bytes with escapes, cut to fit; returns their width in characters. */
int escape_text(const char *bytes, size_t length, char *out, size_t room);
/* An ANSI style, if standard output is a terminal that wants one. */
void set_style(const char *style);
void progress_show(progress_bar *bar, const char *what, uint64_t done, uint64_t total);
void progress_end(progress_bar *bar);

/* ---- views.c ---- */
void show_answer(const cli *c, const api_call *call, const mw_result *result);

mw_status run_question(cli *c);
mw_status run_sample(cli *c);
mw_status run_eval(cli *c);

#endif
