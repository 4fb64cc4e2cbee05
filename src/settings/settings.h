/* Making, changing and checking settings, and the questions that are often asked of them. */
#ifndef MW_SETTINGS_H
#define MW_SETTINGS_H

#include "settings/table.h"
#include "settings/values.h"

void mw_settings_init(mw_settings *settings);
/* Gives the numbers of these groups their defaults again. */
void mw_settings_reset(mw_settings *settings, unsigned groups);
#define MW_WAS_SET(settings, number)                                                               \
    ((settings)->set >> offsetof(mw_settings, number) / sizeof(double) & 1)
/* On failure `to` still needs releasing. */
bool mw_settings_copy(mw_settings *to, const mw_settings *from);
void mw_settings_release(mw_settings *settings);
/* Adds to a setting of the kind MW_STRINGS. */
mw_status mw_settings_add_string(mw_settings *settings, const mw_setting *setting, const char *text,
                                 size_t length, mw_error *error);
/* Copies a caller's, if it is whole. */
mw_status mw_check_recognizer(mw_recognizer *ours, const mw_recognizer *given, mw_error *error);
/* The checks that need the vocabulary. */
mw_status mw_settings_check(const mw_settings *settings, size_t vocab_size, mw_error *error);

/* Below this temperature, dividing by it leaves nothing but rounding error. */
static inline bool mw_is_greedy(const mw_settings *settings) {
    return settings->temperature < 1e-20;
}

static inline bool mw_has_xtc(const mw_settings *settings) {
    return settings->xtc_probability > 0 && settings->xtc_threshold <= 0.5;
}

/* Whether only the best token can be drawn, whatever the randomness. */
static inline bool mw_takes_best(const mw_settings *settings) {
    bool typical_first = settings->temperature_last && settings->typical_p < 1;
    bool greedy = mw_is_greedy(settings) && !mw_has_xtc(settings);
    return !settings->infill &&
           (greedy || settings->top_k == 1 || (settings->top_p == 0 && !typical_first));
}

/* The temperature at which cut-offs weigh tokens. */
static inline double mw_cutoff_temperature(const mw_settings *settings) {
    return settings->temperature_last || mw_is_greedy(settings) ? 1 : settings->temperature;
}

/* Cut-offs that cannot judge one token without weighing all the others. */
static inline bool mw_needs_whole_list(const mw_settings *settings) {
    return settings->typical_p < 1 || settings->epsilon_cutoff > 0 || settings->eta_cutoff > 0 ||
           settings->infill || settings->top_n_sigma > 0 || mw_has_xtc(settings);
}

/* The others. */
static inline bool mw_has_cutoffs(const mw_settings *settings) {
    return settings->top_k || settings->top_p < 1 || settings->min_p > 0;
}

/* Bans or phrase biases. */
static inline bool mw_has_phrases(const mw_settings *settings) {
    return settings->bans.ends.count || settings->phrases.ends.count;
}

/* How many of the settings that say what the text must be are given. */
static inline int mw_rule_count(const mw_settings *settings) {
    return (settings->choices.ends.count > 0) + (settings->regex.at != NULL) +
           (settings->json_schema.at != NULL) + (settings->grammar.at != NULL) +
           (settings->recognizer.start != NULL);
}

/* Whether the probabilities of a completion's tokens are needed. */
static inline bool mw_wants_weights(const mw_settings *settings) {
    return settings->logprobs >= 0 || settings->min_confidence > 0;
}

/* How many tokens a completion writes unless its text or the context ends it. */
static inline double mw_sure_tokens(const mw_settings *settings) {
    return settings->ignore_eos ? settings->max_tokens
                                : fmin(settings->min_tokens, settings->max_tokens);
}

#endif
