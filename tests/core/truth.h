/* Slow and plain ways to the right answers, sharing no code with the library. */
#ifndef TRUTH_H
#define TRUTH_H

#include "table.h"

/* The bound on a difference from the truth. Both sides are sums of a few thousand doubles, so they
 * differ by 1e-13 at most on any CPU. The lightest path that could go missing weighs over 1e-8. */
#define ROUNDING 1e-10

/* One way for the document to go, to its end. */
typedef struct {
    mw_token path[24];
    size_t length;
    size_t cover;  /* how many of the tokens it takes to reach the cursor */
    char text[32]; /* past the cursor */
    double probability;
} outcome;

typedef struct {
    MW_ARRAY(outcome) all;
    double total;
} outcomes;

/* Every path that starts with the trunk and then spells the tail. The table must end its texts. */
outcomes enumerate(const table *t, const mw_token *trunk, size_t length, const char *tail);
/* The total variation between the true next byte and 257 probabilities. */
double next_byte_error(const outcomes *truth, const double *probabilities);

/* Turns logits into the probabilities with which the settings draw, by sorting. */
void filter_by_sorting(const mw_settings *settings, double *values, size_t count);

/* Whether counts could have come from the probabilities; a true claim fails once in 300,000. */
bool passes_chi_square(const double *probabilities, const double *counts, size_t bins);

#endif
