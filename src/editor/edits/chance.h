/* How likely a proposal is to be wanted: a logistic model of what speaks for it, or against it. */
#ifndef MW_EDITS_CHANCE_H
#define MW_EDITS_CHANCE_H

#include "editor/edits/sites.h"

/* Each is 0 or 1, or the log of a count. */
typedef enum {
    MW_SIGN_ALWAYS,
    MW_SIGN_EXAMPLES,    /* how often the change was made */
    MW_SIGN_REPEATED,    /* more than once */
    MW_SIGN_LEFT_AGREES, /* lexemes that agree with an example, on its left */
    MW_SIGN_RIGHT_AGREES,
    MW_SIGN_LINE_AGREES,
    MW_SIGN_FITS_PATTERN, /* it agrees with them as well as they do with each other */
    MW_SIGN_RENAMES,
    MW_SIGN_INSERTS, /* within a line */
    MW_SIGN_ADDS_ARGUMENT,
    MW_SIGN_ADDS_LINES,
    MW_SIGN_HAS_HOLES,
    MW_SIGN_HAS_FREE_HOLE, /* it drops a word, whichever that is */
    MW_SIGN_OLD_LENGTH,
    MW_SIGN_OTHER_FILE,
    MW_SIGN_DISTANCE,    /* in lines from the cursor */
    MW_SIGN_LINKED_ONCE, /* with another change */
    MW_SIGN_LINKED_AGAIN,
    MW_SIGN_DECLINES,      /* of the same change */
    MW_SIGN_PASSED_OVER,   /* lines with the old text that were left alone */
    MW_SIGN_MATCHES,       /* all the lines that have the old text */
    MW_SIGN_EXPECTED,      /* it was just made twice, nearby, and the place fits without doubt */
    MW_SIGN_EXAMPLES_HERE, /* in the same file */
    MW_SIGN_ONCE_A_FILE,   /* it was made once in each of several files, this one among them */
    MW_SIGN_SHARED_WORDS,  /* the share of the line's words that an example's has */
    MW_SIGN_SAME_EDGE,     /* it is at the start or the end of the line, as an example is */
    MW_SIGN_ANY_NEIGHBOUR, /* the examples have nothing in common beside the change */
    MW_SIGN_NEXT_LINE,     /* it is the cursor's line or the next */
    MW_SIGN_NEW_LENGTH,
    MW_SIGN_NEWER_LESSONS,
    MW_SIGN_EDITED_LINE,   /* the person has just been there, and has left it so */
    MW_SIGN_NEARER_PLACES, /* that the lesson also matches */
    MW_SIGN_IS_OF_LINES,   /* that come or go; it chooses the column of weights */
    MW_SIGN_FILE_WAS_LEFT, /* it is another file, in which the change has been made already */
    MW_SIGN_COUNT
} mw_sign;

/* What the search for one lesson has found, apart from the place itself. */
typedef struct {
    size_t newer_lessons, declines, passed_over, matches;
    bool is_linked;
} mw_evidence;

/* `lines` is its distance from the cursor, or SIZE_MAX in another file. So many places that the
 * lesson also matches are `nearer`. */
void mw_note_signs_of_site(const mw_site *site, const mw_buffer *file, size_t lines, size_t nearer,
                           double signs[MW_SIGN_COUNT]);
/* Follows the former. */
void mw_note_signs_of_search(mw_evidence evidence, double signs[MW_SIGN_COUNT]);
double mw_chance_of(const double signs[MW_SIGN_COUNT]);
/* Enough to be shown. */
bool mw_is_likely(const double signs[MW_SIGN_COUNT]);

#endif
