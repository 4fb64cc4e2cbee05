/* How likely a proposal is to be wanted: a logistic model of what speaks for it, or against it. */
#ifndef MW_EDITOR_CHANCE_H
#define MW_EDITOR_CHANCE_H

#include "base/base.h"

/* Each is 0 or 1, or the log of a count. */
typedef enum {
    MW_SIGN_ALWAYS,
    MW_SIGN_EXAMPLES,    /* how often the change was made */
    MW_SIGN_LEFT_AGREES, /* words that agree with an example, on its left */
    MW_SIGN_RIGHT_AGREES,
    MW_SIGN_LINE_AGREES,
    MW_SIGN_BREAKS_PATTERN, /* it lacks a neighbour that all examples have */
    MW_SIGN_RENAMES,
    MW_SIGN_INSERTS,
    MW_SIGN_ADDS_ARGUMENT,
    MW_SIGN_OLD_LENGTH,
    MW_SIGN_OTHER_FILE,
    MW_SIGN_DISTANCE,    /* in lines from the cursor */
    MW_SIGN_AGE,         /* how many edits came after the last example */
    MW_SIGN_DECLINES,    /* of the same change */
    MW_SIGN_PASSED_OVER, /* lines with the old text that were left alone */
    MW_SIGN_MATCHES,     /* all the lines that have the old text */
    MW_SIGN_COUNT
} mw_sign;

double mw_chance_of(const double signs[MW_SIGN_COUNT]);
/* The chance from which a proposal with these signs is shown. */
double mw_least_chance(const double signs[MW_SIGN_COUNT]);

#endif
