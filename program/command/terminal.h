/* Writing to people, and to pipes. */
#ifndef MW_TERMINAL_H
#define MW_TERMINAL_H

#include <stdio.h>

#include "json.h"

/* A closed pipe ends the program quietly. */
#define CLI_PIPE_CLOSED MW_ERROR_CANCELLED

typedef struct {
    double shown; /* when it was last drawn; 0 until there is something to show */
} progress_bar;

mw_status flush_output(mw_error *error);
/* Takes the object. */
mw_status print_json(json_t *object, mw_error *error);
/* On a terminal, control characters are shown and not obeyed. */
void print_text(const char *bytes, size_t length);
/* The same on standard error, and dim at a terminal. */
void print_aside(const char *bytes, size_t length);
/* Writes bytes with escapes, cut to fit; returns their width in characters. */
int escape_text(const char *bytes, size_t length, char *out, size_t room);
/* An ANSI style, if standard output is a terminal that wants one. */
void set_style(const char *style);
void progress_show(progress_bar *bar, const char *what, uint64_t done, uint64_t total);
void progress_end(progress_bar *bar);

#endif
