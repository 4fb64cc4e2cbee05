/* The commands and their flags: one table for parsing, help, the manual page and completions. */
#ifndef MW_FLAGS_H
#define MW_FLAGS_H

#include "api.h"

enum {
    COMPLETE = 1,
    NEXT = 2,
    SUGGEST = 4,
    SCORE = 8,
    EXPLAIN = 16,
    EVAL = 32,
    SAMPLE = 64,
    SERVE = 128,
    PULL = 256,
    QUESTIONS = COMPLETE | NEXT | SUGGEST | SCORE | EXPLAIN,
    LOADING = QUESTIONS | EVAL | SAMPLE | SERVE,
    EVERY = LOADING | PULL
};

typedef struct {
    const char *name;
    unsigned bit;
    mw_question question;
    const char *arguments, *summary, *examples;
} command;

typedef enum {
    FLAG_ON,
    FLAG_OFF,
    FLAG_NUMBER,
    FLAG_TEXT,
    FLAG_IDS,
    /* These may be repeated. */
    FLAG_TEXTS,
    FLAG_TOKENS,
    FLAG_BIAS,
    FLAG_SEQUENCE_BIAS
} flag_kind;

typedef struct {
    const char *name;
    char letter;
    flag_kind kind;
    unsigned commands;
    const char *argument, *help;
    const char *field; /* if it is not the name with underscores */
} flag;

/* Both end with an entry that has no name. */
extern const command COMMANDS[];
extern const flag FLAGS[];

/* Flags become the fields of a JSON object, as in a batch line. */
mw_status parse_flags(const command *chosen, int count, char **words, json_t *fields,
                      json_t *arguments, mw_error *error);

/* With NULL, the list of commands. */
void print_help(const command *chosen);
void print_manual(void);
/* False for an unknown shell. */
bool print_completions(const char *shell);

#endif
