/* Models small enough to enumerate: rows come from a seed or from a script. */
#ifndef TABLE_H
#define TABLE_H

#include "base/base.h"

enum {
    TABLE_BOS,
    TABLE_EOS,
    TABLE_TOKENS = 64
};

/* After the path `after` ("a|b"), the next token is one of `then` ("c=0.7|d=0.3", or "c"). */
typedef struct {
    const char *after, *then;
} rule;

typedef struct {
    const char *tokens; /* "a|b|ab"; one in angle brackets is a control token */
    const rule *rules;  /* ends with NULL; without a rule for a path, the text ends */
    uint64_t seed;      /* of the rows, if there are no rules */
    size_t ends_at;     /* with this many bytes, the text ends; 0 for never */
    bool no_bos, adds_bos, adds_space, collapses_spaces;
    mw_engine engine;

    char names[1024];
    mw_piece pieces[TABLE_TOKENS];
    size_t size, tokenized, passes, rows;
    mw_vocab *vocab;
    mw_session *session;
} table;

mw_status table_open(table *t, mw_error *error);
void table_close(table *t);
/* Duplicate spellings, long tokens, runs of one byte and cut characters, as the seed has it. */
void table_randomize(table *t, uint64_t seed);
/* Up to `most` bytes that the random tables can spell, perhaps ending inside a character. */
void table_random_text(uint64_t seed, size_t most, char *text);
void table_logprobs(const table *t, const mw_token *path, size_t length, double *logprobs);
mw_token table_id(const table *t, const char *name);

/* From "name=value name=value"; also takes seed, stop, ban, choices, a rule and phrase=TEXT:BIAS,
 * where ~ is a space. NULL if one is refused. */
mw_settings *settings_from(const char *text);

#endif
