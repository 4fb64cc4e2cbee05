/* Compares the texts that are drawn with their true weights. */
#ifndef TALLY_H
#define TALLY_H

#include "check.h"

#include <stdio.h>

enum {
    DRAWS = 3000,
    TEXTS = 4096
};

typedef struct {
    char texts[TEXTS][32];
    double weights[TEXTS], counts[TEXTS];
    size_t count;
} tally;

static inline size_t bin_of(tally *all, const char *text) {
    size_t bin = 0;
    while (bin < all->count && strcmp(all->texts[bin], text) != 0)
        bin++;
    assert_true(bin < TEXTS);
    if (bin == all->count)
        snprintf(all->texts[all->count++], sizeof *all->texts, "%s", text);
    return bin;
}

/* Frees the tally and the settings. */
static inline bool draws_fit(table *t, const char *prompt, mw_settings *settings, tally *all) {
    mw_request request = mw_request_for(MW_COMPLETE, prompt);
    double total = 0;
    for (request.settings = settings; request.sample < DRAWS; request.sample++) {
        mw_job *job = run_request(t, &request);
        all->counts[bin_of(all, mw_job_result(job)->text)]++;
        mw_job_free(job);
    }
    for (size_t bin = 0; bin < all->count; bin++)
        total += all->weights[bin];
    for (size_t bin = 0; bin < all->count; bin++)
        all->weights[bin] /= total;
    bool fits = passes_chi_square(all->weights, all->counts, all->count);
    free(all);
    mw_settings_free(settings);
    return fits;
}

#endif
