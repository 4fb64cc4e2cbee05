/* A trie of the strings that could follow the cursor, grown only where it matters. It sorts the
 * mass of opened nodes' tokens by the word that they begin. Masses are relative to `unit`. */
#ifndef MW_WORDS_H
#define MW_WORDS_H

#include "recognizers/phrases.h"
#include "search/search.h"

/* Tokens after one search node, whose first `depth` bytes lead to one string. */
typedef struct {
    size_t node, depth, next;
    mw_range range;
} mw_node_tokens;

typedef struct {
    uint32_t parent, child, sibling, length;
    unsigned char byte;
    bool in_word, expanded;
    bool banned, ends_banned; /* with all that starts with it; and as a whole word */
    size_t waiting; /* the first of a list of tokens that wait here until it is expanded */
    double through; /* their mass */
    double ended;   /* the mass known to make exactly this string the suggestion */

    /* Set by mw_words_survey: the mass of unopened nodes that spell a prefix of this string,
     * all of which might yet go to it. */
    double unopened;
    bool in_doubt; /* cleared by the survey, for its caller: opening those nodes would help */
} mw_word;

typedef struct {
    mw_search *search; /* a node's place is the string that it spells past the cursor */
    mw_reader bans;    /* closed if there are none */
    double unit;
    MW_ARRAY(mw_word) words; /* the empty string first, and parents before children */
    MW_ARRAY(mw_node_tokens) waiting;
} mw_words;

/* Call once the search has found the prompt's weight. */
mw_status mw_words_begin(mw_words *words, mw_search *search);
void mw_words_release(mw_words *words);
/* This turns the node's cover weights into running sums. */
mw_status mw_words_take_in(mw_words *words, size_t node);
mw_status mw_words_expand(mw_words *words, uint32_t word);
void mw_words_survey(mw_words *words);

#endif
