/* The flags, and how words become fields. */
#ifndef MW_FLAGS_H
#define MW_FLAGS_H

#include "cli.h"

typedef enum {
    FLAG_ON,
    FLAG_OFF,
    FLAG_NUMBER,
    FLAG_TEXT,
    FLAG_IDS,
    FLAG_SETTING,
    /* These may be repeated. */
    FLAG_TEXTS,
    FLAG_TOKENS,
    FLAG_TEXT_BIAS,
    FLAG_BIAS,
    FLAG_SEQUENCE_BIAS
} flag_kind;

typedef struct {
    char name[32];
    char letter;
    flag_kind kind;
    const char *kinds; /* of the commands that have it; NULL for a setting */
    const char *argument, *help;
    const char *field; /* if it is not the name with underscores */
} flag;

/* False past the last. */
bool flag_at(size_t index, flag *found);
bool is_kind(const command *c, const char *kind);
bool has_flag(const command *c, const flag *f);

/* Flags become the fields of a JSON object, as in a batch line. */
mw_status parse_flags(const command *chosen, int count, char **words, json_t *fields,
                      json_t *arguments, mw_error *error);

#endif
