/* What a row of table.inc holds, and how to ask the table. */
#ifndef MW_SETTINGS_TABLE_H
#define MW_SETTINGS_TABLE_H

#include "base/base.h"

typedef enum {
    MW_REAL,
    MW_WHOLE,
    MW_SWITCH,
    MW_SEED,
    MW_TEXT,
    /* Lists, whose flags may be repeated. */
    MW_STRINGS,
    MW_TEXT_BIASES,
    MW_TOKEN_BIASES,
    MW_SEQUENCE_BIASES,
    MW_SUPPRESSED_TOKENS,
    MW_TOKENS,
    /* Only a program can give one. */
    MW_FUNCTION
} mw_setting_kind;

/* What a setting acts on. A question can then say that a whole group has no bearing on it. */
typedef enum {
    MW_READS = 1,   /* how the prompt is read and searched */
    MW_EDITS = 2,   /* rows, before a token is drawn */
    MW_DRAWS = 4,   /* how a token is drawn from a row */
    MW_RULES = 8,   /* what the text may be */
    MW_WRITES = 16, /* when a completion ends, and what it reports */
    MW_LISTS = 32   /* answers that are lists */
} mw_setting_group;

typedef struct {
    const char *word;
    double value;
} mw_setting_word;

/* Some of the settings, by name: {.top_k = 1, .seed = 1}. */
typedef struct {
#define NUMBER(name, ...) bool name;
#define OTHER NUMBER
#include "settings/table.inc"
#undef NUMBER
#undef OTHER
} mw_setting_set;

typedef struct {
    const char *name;
    size_t offset, member; /* in mw_settings, and in an mw_setting_set */
    mw_setting_kind kind;
    mw_setting_group group;
    double initial, low, high;
    mw_setting_word words[4]; /* that stand for values; the first without a word ends them */
    bool implies_sampling;    /* to give it, and no temperature, is to ask for temperature 1 */

    char letter;      /* of its short flag */
    const char *flag; /* if it is not the name with hyphens */
    const char *argument, *help;
} mw_setting;

/* NULL past the last. */
const mw_setting *mw_setting_at(size_t index);
const mw_setting *mw_setting_named(const char *name);

static inline bool mw_is_among(const mw_setting *setting, const mw_setting_set *set) {
    return *(const bool *)((const char *)set + setting->member);
}

static inline bool mw_is_number(const mw_setting *setting) {
    return setting->kind <= MW_SWITCH;
}

/* What a value must be, for a message: "auto, on or off". */
typedef struct {
    char text[64];
} mw_wanted_value;
mw_wanted_value mw_setting_wants(const mw_setting *setting);

/* The first setting that is not at its default, not among `honours`, and not in one
 * of the `groups`; or NULL. */
const mw_setting *mw_first_unhonoured(const mw_settings *settings, const mw_setting_set *honours,
                                      unsigned groups);

#endif
