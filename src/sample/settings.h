#ifndef MW_SETTINGS_H
#define MW_SETTINGS_H

#include "text/matcher.h"

typedef struct {
    uint32_t start, count; /* in `bias_ids` */
    double value;
} mw_bias;

/* Counts and switches are doubles too, so that one table can set and check them all. */
struct mw_settings {
    double temperature, top_k, top_p, min_p, typical_p, epsilon_cutoff, eta_cutoff;
    double temperature_last, infill, float64;
    double repetition_penalty, presence_penalty, frequency_penalty;
    double penalty_window, penalize_prompt, no_repeat_ngram_size;
    double max_tokens, min_tokens, ignore_eos, min_confidence, timeout_ms;
    double logprobs, prompt_logprobs, count;
    double conditioning, tolerance, budget, tail_bytes;
    double bos, parse_special, truncate, cache_rows;

    uint64_t seed;
    bool seeded;
    mw_strings stops, bans;
    MW_ARRAY(mw_bias) biases;
    mw_tokens bias_ids, end_tokens;
    mw_hook hook;
    void *hook_user;
    mw_noise noise;
    void *noise_user;
};

void mw_settings_init(mw_settings *settings);
/* On failure `to` still needs releasing. */
bool mw_settings_copy(mw_settings *to, const mw_settings *from);
void mw_settings_release(mw_settings *settings);
/* The checks that need the vocabulary. */
mw_status mw_settings_check(const mw_settings *settings, size_t vocab_size, mw_error *error);

/* Below this temperature, dividing by it leaves nothing but rounding error. */
static inline bool mw_is_greedy(const mw_settings *settings) {
    return settings->temperature < 1e-20;
}

/* Whether only the best token can be drawn, whatever the randomness. */
static inline bool mw_takes_best(const mw_settings *settings) {
    bool typical_first = settings->temperature_last && settings->typical_p < 1;
    return !settings->infill && (mw_is_greedy(settings) || settings->top_k == 1 ||
                                 (settings->top_p == 0 && !typical_first));
}

/* The temperature at which cut-offs weigh tokens. */
static inline double mw_cutoff_temperature(const mw_settings *settings) {
    return settings->temperature_last || mw_is_greedy(settings) ? 1 : settings->temperature;
}

/* Cut-offs that cannot judge one token without weighing all the others. */
static inline bool mw_needs_whole_list(const mw_settings *settings) {
    return settings->typical_p < 1 || settings->epsilon_cutoff > 0 || settings->eta_cutoff > 0 ||
           settings->infill;
}

#endif
