/* Bans and phrase biases, as a recognizer. It refuses a byte that completes a ban, and adds up the
 * biases of the phrases that it has seen. */
#ifndef MW_PHRASES_H
#define MW_PHRASES_H

#include "recognizers/reader.h"
#include "settings/settings.h"

typedef struct mw_phrases mw_phrases;

typedef enum {
    MW_PENALIZED, /* bans, and biases under 0 */
    /* Once one of these completes, matches that begin later wait for the next checkpoint. Otherwise
     * a phrase that overlaps itself would have no end of gains to look ahead for. */
    MW_FAVOURED
} mw_phrase_kind;

/* A match may begin in the text `before` the cursor. `*phrases` is NULL if there are none. */
bool mw_phrases_new(const mw_settings *settings, mw_phrase_kind kind, mw_text before,
                    mw_phrases **phrases);
void mw_phrases_free(mw_phrases *phrases);
/* Leaves the reader closed if there are none. */
mw_status mw_phrases_open(mw_phrases *phrases, mw_reader *reader, mw_error *error);

/* ---- These take a reader of phrases ---- */

/* Whether its memory sufficed. Ask before trusting what it refused. */
bool mw_phrases_are_sound(const mw_reader *reader);
/* The most that the matches along one phrase can add. */
double mw_phrases_gain(const mw_reader *reader);
/* The sum of the biases so far. */
double mw_phrases_bias(const mw_reader *reader);
/* What is added to that if the text is cut after `length` of its bytes, which ends a word. */
double mw_phrases_cut_bias(const mw_reader *reader, size_t length);
/* The bias of a whole text, read from where the reader stands. */
double mw_phrases_weigh(mw_reader *reader, mw_text text);
/* Whether a match that counts is under way. */
bool mw_phrases_are_pending(const mw_reader *reader);
/* At the end of a token: if none is, all matches count again. */
void mw_phrases_pass_boundary(mw_reader *reader);

/* A token that completes a phrase, or after which a favoured one is under way. */
typedef struct {
    uint32_t position; /* in the sorted vocabulary */
    bool pending;
    double bias;
} mw_effect;
typedef MW_ARRAY(mw_effect) mw_effects;

/* Of the tokens in the range, less their first `typed` bytes. They hold until the next call for
 * these phrases, from any job; those of the whole vocabulary are cached. NULL if memory is short.
 */
const mw_effects *mw_phrases_effects(mw_reader *reader, const mw_vocab *vocab, mw_range range,
                                     size_t typed);

#endif
