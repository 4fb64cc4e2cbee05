/* Looks ahead for favoured phrases. A token's weight is multiplied by the factor that it can expect
 * from the matches that it begins or continues, so a phrase gains as a whole and no piece of it
 * gains alone. Only tokens that could matter are looked into, and what stays unresolved gains
 * nothing. */
#ifndef MW_BOOST_H
#define MW_BOOST_H

#include "base/heap.h"
#include "search/search.h"

/* A token after which a match is under way. */
typedef struct {
    mw_cover place;      /* the caller's */
    size_t path, length; /* in `paths`: the tokens before it, past those that all share */
    uint32_t typed;
    double weight; /* a log */
    double extra;  /* its factor less 1, as far as that is known */
    double open, doubt;
} mw_hopeful;

typedef struct {
    size_t parent, hopeful, depth;
    mw_token token;
    mw_key key;
    double mass; /* its probability after the hopeful, times the factors on the way */
    bool opened;
} mw_lookahead;

typedef struct {
    const mw_workspace *work;
    mw_reader *reader;
    double gain;
    bool running;

    size_t shared, room, spent;
    double best; /* of all weights, hopeful or not */
    mw_tokens paths, path;
    MW_ARRAY(mw_hopeful) hopefuls;
    MW_ARRAY(mw_lookahead) nodes;
    mw_heap round;
} mw_boost;

/* `room` is how many tokens may still be written. */
bool mw_boost_begin(mw_boost *boost, const mw_token *shared, size_t count, size_t room);
/* Adds a token that follows `path`, whose key is `key`. The choice's `logprob` is its weight. */
bool mw_boost_add(mw_boost *boost, const mw_tokens *path, mw_key key, mw_choice choice,
                  mw_cover place);
/* Leaves each hopeful's `extra`. */
mw_status mw_boost_run(mw_boost *boost);
void mw_boost_release(mw_boost *boost);

/* Adds the bias that ending the text here would earn to each end token. */
void mw_boost_ends(const mw_boost *boost, void (*add)(void *user, mw_token token, double bias),
                   void *user);

#endif
