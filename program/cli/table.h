/* The flags: one table for parsing, help, the manual page and completions. Those of the settings
 * come from the settings' own table. */
#ifndef MW_CLI_TABLE_H
#define MW_CLI_TABLE_H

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
    const char *group; /* its heading in the help */
} flag;

/* False past the last. */
bool flag_at(size_t index, flag *found);
bool is_kind(const command *c, const char *kind);
bool has_flag(const command *c, const flag *f);

#endif
