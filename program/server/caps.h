/* The server's limits. docs/limits.md lists them for users. */
#ifndef MW_SERVER_CAPS_H
#define MW_SERVER_CAPS_H

#include "base/limits.h"
#include "settings/table.h"

enum {
    MAX_BODY_BYTES = 4 << 20,
    MAX_CONNECTIONS = 512,
    MAX_PROMPTS = 128,
    MAX_SAMPLES = 128, /* of one prompt */
    MAX_STRINGS = 256, /* stops; and again bans and phrases */
    MAX_BIASES = 1 << 14,
    MAX_BUDGET = 1024,
    MAX_TAIL_BYTES = 1024,
    MAX_LOGPROB_ENTRIES = 1 << 20, /* in one reply */
    MAX_UNREAD_BYTES = 32 << 20    /* of a stream */
};

typedef struct {
    double low, high;
} served_range;

/* The values that a client may give a number, or how many entries it may give a list. */
static inline served_range range_when_served(const mw_setting *setting) {
    if (!strcmp(setting->name, "budget"))
        return (served_range){1, MAX_BUDGET};
    if (!strcmp(setting->name, "tail_bytes"))
        return (served_range){0, MAX_TAIL_BYTES};
    if (mw_is_number(setting))
        return (served_range){setting->low, setting->high};
    if (!strcmp(setting->name, "choices"))
        return (served_range){0, MW_MAX_STRINGS};
    bool texts = setting->kind == MW_STRINGS || setting->kind == MW_TEXT_BIASES;
    return (served_range){0, texts ? MAX_STRINGS : MAX_BIASES};
}

#endif
