#include "sample/edits.h"

#include "sample/dry.h"

static bool has_penalties(const mw_settings *settings) {
    return settings->repetition_penalty != 1 || settings->presence_penalty != 0 ||
           settings->frequency_penalty != 0;
}

bool mw_has_edits(const mw_settings *settings, size_t generated) {
    return settings->biases.count || has_penalties(settings) || settings->no_repeat_ngram_size ||
           (double)generated < settings->min_tokens || settings->hook || settings->dry_multiplier;
}

static bool ends_with(mw_history history, const mw_token *ids, size_t count) {
    return !count || (count <= history.length &&
                      !memcmp(history.ids + history.length - count, ids, count * sizeof *ids));
}

static void add_biases(const mw_settings *settings, mw_history history, mw_logits logits) {
    for (size_t i = 0; i < settings->biases.count; i++) {
        mw_bias bias = settings->biases.at[i];
        const mw_token *ids = settings->bias_ids.at + bias.start;
        size_t last = (size_t)ids[bias.count - 1];
        /* transformers skips a sequence that is longer than the history, even by one. */
        if (bias.count == 1 ||
            (bias.count <= history.length && ends_with(history, ids, bias.count - 1)))
            mw_add_to_logit(logits, last, bias.value);
    }
}

static void penalize(const mw_settings *settings, mw_history history, mw_logits logits,
                     uint32_t *counts) {
    size_t seen = settings->penalize_prompt ? history.length : history.generated;
    if (settings->penalty_window)
        seen = MW_MIN(seen, (size_t)settings->penalty_window);
    for (size_t i = history.length - seen; i < history.length; i++)
        counts[history.ids[i]]++;
    for (size_t i = history.length - seen; i < history.length; i++) {
        size_t id = (size_t)history.ids[i];
        if (!counts[id])
            continue;
        double logit = mw_logit(logits, id), repetition = settings->repetition_penalty;
        logit = logit < 0 ? logit * repetition : logit / repetition;
        logit -= settings->presence_penalty + counts[id] * settings->frequency_penalty;
        mw_set_logit(logits, id, logit);
        counts[id] = 0;
    }
}

static void remove_repeats(size_t n, mw_history history, mw_logits logits) {
    for (size_t start = 0; start + n <= history.length; start++)
        if (ends_with(history, history.ids + start, n - 1))
            mw_set_logit(logits, (size_t)history.ids[start + n - 1], -INFINITY);
}

static void remove_tokens(const mw_tokens *ids, mw_logits logits) {
    for (size_t i = 0; ids && i < ids->count; i++)
        mw_set_logit(logits, (size_t)ids->at[i], -INFINITY);
}

mw_status mw_apply_edits(const mw_settings *settings, mw_history history, mw_logits logits,
                         uint32_t *counts, mw_error *error) {
    add_biases(settings, history, logits);
    if (has_penalties(settings))
        penalize(settings, history, logits, counts);
    if (settings->dry_multiplier)
        mw_apply_dry(settings, history, logits, counts);
    if (settings->no_repeat_ngram_size)
        remove_repeats((size_t)settings->no_repeat_ngram_size, history, logits);
    if ((double)history.generated < settings->min_tokens) {
        remove_tokens(history.vocab ? &history.vocab->ends : NULL, logits);
        remove_tokens(&settings->end_tokens, logits);
    }
    if (settings->hook && !settings->hook(settings->hook_user, history.ids, history.length,
                                          logits.data, logits.count))
        return mw_fail(error, MW_ERROR_CALLBACK, "the logits hook failed");
    return MW_OK;
}

double mw_penalty_gain(const mw_settings *settings, size_t history_length) {
    /* A repetition penalty under 1 scales the logit itself; no model's comes near this size. */
    const double largest_logit = 1000;
    double gain = fmax(0, 1 / settings->repetition_penalty - 1) * largest_logit;
    return gain + fmax(0, -settings->presence_penalty) +
           fmax(0, -settings->frequency_penalty) * (double)history_length;
}

/* A token's biases may all apply, and a repetition penalty under 1 multiplies them too. */
void mw_edit_gains(const mw_settings *settings, const mw_vocab *vocab, size_t history_length,
                   double *scratch, double gains[257]) {
    const mw_bias *first = settings->biases.at;
    const mw_token *ids = settings->bias_ids.at;
    double of_penalties = mw_penalty_gain(settings, history_length);
    for (size_t byte = 0; byte <= 256; byte++)
        gains[byte] = of_penalties;
    for (size_t i = 0; i < settings->bias_ids.count; i++)
        scratch[ids[i]] = of_penalties;
    for (size_t i = 0; i < settings->biases.count; i++) {
        mw_token id = ids[first[i].start + first[i].count - 1];
        mw_text text = mw_new_text(vocab, id, 0);
        double *gain = &gains[text.length ? (unsigned char)*text.bytes : 256];
        scratch[id] += fmax(first[i].value, 0) / fmin(settings->repetition_penalty, 1);
        *gain = fmax(*gain, scratch[id]);
    }
}
