/* The core's limits. docs/limits.md lists them for users. */
#ifndef MW_LIMITS_H
#define MW_LIMITS_H

enum {
    MW_MAX_VOCAB = 1 << 22,
    MW_MAX_PIECE_BYTES = 1 << 12,
    MW_MAX_CONTEXT = 1 << 20,
    MW_MAX_PROMPT_BYTES = 1 << 24,
    MW_MAX_STRINGS = 1 << 12, /* stops, and again bans */
    MW_MAX_STRING_BYTES = 1 << 10,
    MW_MAX_BIAS_TOKENS = 1 << 20,
    MW_MAX_END_TOKENS = 1 << 10,
    MW_MAX_SNIPPETS = 1 << 10,
    MW_MAX_NODES = 1 << 20,
    MW_MAX_REWINDS = 256, /* to one checkpoint */
    MW_MAX_ALTERNATIVES = 100,
    MW_MAX_INLINE_COUNT = 8,
    MW_MAX_SUGGESTION_BYTES = 32
};

#endif
