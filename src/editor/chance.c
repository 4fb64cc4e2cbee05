#include "editor/chance.h"

/* `bench/fit_edits.py` fits these on real commits. */
static const double WEIGHTS[MW_SIGN_COUNT] = {
    [MW_SIGN_ALWAYS] = -1.83,      [MW_SIGN_EXAMPLES] = 1.24,    [MW_SIGN_LEFT_AGREES] = 0.80,
    [MW_SIGN_RIGHT_AGREES] = 0.83, [MW_SIGN_LINE_AGREES] = 1.02, [MW_SIGN_BREAKS_PATTERN] = -0.80,
    [MW_SIGN_RENAMES] = 0.51,      [MW_SIGN_INSERTS] = -0.53,    [MW_SIGN_ADDS_ARGUMENT] = -0.02,
    [MW_SIGN_OLD_LENGTH] = 0.34,   [MW_SIGN_OTHER_FILE] = -1.08, [MW_SIGN_DISTANCE] = -0.17,
    [MW_SIGN_AGE] = -1.06,         [MW_SIGN_DECLINES] = -1.31,   [MW_SIGN_PASSED_OVER] = -0.18,
    [MW_SIGN_MATCHES] = -0.25,
};

/* A wrong proposal costs more attention than a right one saves, so it must be likely. */
#define LEAST_CHANCE 0.7
/* But someone who has made a change twice in a row expects it on a line just below. */
#define LEAST_CHANCE_IF_EXPECTED 0.3
#define JUST_BELOW_LINES 10

double mw_chance_of(const double signs[MW_SIGN_COUNT]) {
    double sum = 0;
    for (size_t i = 0; i < MW_SIGN_COUNT; i++)
        sum += WEIGHTS[i] * signs[i];
    return 1 / (1 + exp(-sum));
}

double mw_least_chance(const double signs[MW_SIGN_COUNT]) {
    bool has_doubt = signs[MW_SIGN_AGE] || signs[MW_SIGN_DECLINES] || signs[MW_SIGN_OTHER_FILE] ||
                     signs[MW_SIGN_PASSED_OVER] || signs[MW_SIGN_BREAKS_PATTERN];
    bool is_expected = signs[MW_SIGN_EXAMPLES] > 0 && !has_doubt &&
                       signs[MW_SIGN_DISTANCE] <= log1p(JUST_BELOW_LINES);
    return is_expected ? LEAST_CHANCE_IF_EXPECTED : LEAST_CHANCE;
}
