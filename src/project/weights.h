/* The tuned numbers of the mixture. */
#ifndef MW_PROJECT_WEIGHTS_H
#define MW_PROJECT_WEIGHTS_H

/* ---- Repeats. `bench/fit_repeats.py` fits these by likelihood, on real commits. ---- */

enum {
    MW_IN_FILE,
    MW_ELSEWHERE,
    MW_SOURCE_KINDS
};

/* What is known of a token that has followed the text's last tokens before. */
typedef enum {
    /* One of these is 1, by the longest such run of tokens. */
    MW_RUN_OF_1,
    MW_RUN_OF_2,
    MW_RUN_OF_3,
    MW_RUN_UP_TO_5,
    MW_RUN_UP_TO_8,
    MW_RUN_UP_TO_15,
    MW_LONGER_RUN,

    MW_LOG_SHARE, /* of all that followed such a run */
    MW_NO_RUN_IS_LONGER,
    MW_MODEL_LOGPROB,
    MW_LOGPROB_AFTER_LONG_RUN, /* the same again, after a run of over 3 */
    MW_REPEAT_FEATURES
} mw_repeat_feature;

/* In nats: for a run in this file, and for one elsewhere. */
static const double MW_REPEAT_WEIGHTS[MW_REPEAT_FEATURES][MW_SOURCE_KINDS] = {
    [MW_RUN_OF_1] = {-0.39, 0.00},
    [MW_RUN_OF_2] = {-0.08, -0.02},
    [MW_RUN_OF_3] = {0.29, -0.15},
    [MW_RUN_UP_TO_5] = {0.09, -0.14},
    [MW_RUN_UP_TO_8] = {0.08, 0.71},
    [MW_RUN_UP_TO_15] = {0.59, 1.58},
    [MW_LONGER_RUN] = {2.22, 1.98},
    [MW_LOG_SHARE] = {0.12, 0.35},
    [MW_NO_RUN_IS_LONGER] = {0.50, 0.30},
    [MW_MODEL_LOGPROB] = {-0.30, -0.35},
    [MW_LOGPROB_AFTER_LONG_RUN] = {-0.13, -0.15},
};

/* ---- Names. No script fits these. The benchmark `names` checks them, and so do the bands of
 * `eval --typing --commits`. ---- */

/* The chance that a word is one of the known names that start as it does. */
#define MW_SHARE_AFTER_3_LETTERS 0.5
#define MW_SHARE_AFTER_4_LETTERS 0.85
#define MW_SHARE_AFTER_MORE_LETTERS 0.9
/* The same for names that are said to be valid at the cursor: after a dot or in an import, where
 * the list may still be partial; elsewhere; and elsewhere before a word has been begun. */
#define MW_SHARE_OF_MEMBERS 0.95
#define MW_SHARE_OF_VALID_NAMES 0.8
#define MW_SHARE_BEFORE_ANY_LETTER 0.5
/* Where only the names that are near fit in the list, they get this part of that. */
#define MW_PART_FOR_NEAR_NAMES 0.85
/* Of a name in this file, or in one that it mentions, beside 1 for any other. */
#define MW_WEIGHT_OF_NEAR_NAME 10
/* The model has not seen these names, so its odds between them count only to this power. */
#define MW_TRUST_BETWEEN_NAMES 0.7

#endif
