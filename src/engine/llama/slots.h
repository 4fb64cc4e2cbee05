/* libllama's sequences as a cache of token paths. Paths with a common start share its cells. */
#ifndef MW_SLOTS_H
#define MW_SLOTS_H

#include <llama.h>

#include "base/base.h"

#define MW_NO_SLOT (-1)

/* Paths of different scopes have nothing in common, whatever their tokens. */
typedef struct {
    uint64_t scope;
    const mw_token *ids;
    size_t length;
} mw_scoped_path;

static inline size_t mw_common_start(mw_scoped_path a, mw_scoped_path b) {
    return a.scope == b.scope ? mw_common_tokens(a.ids, a.length, b.ids, b.length) : 0;
}

typedef struct {
    uint64_t scope;
    mw_tokens ids;
    uint64_t used;
    uint64_t pass;        /* the last one in which it was used */
    bool source, claimed; /* in the current plan: copied from, and written to */
    bool snapshot;        /* a recurrent state that is worth returning to */
} mw_slot;

typedef struct {
    llama_memory_t memory;
    mw_slot *at;
    int count;
    bool recurrent;         /* each holds a state of libllama's, which cannot be rewound */
    int32_t window;         /* sliding; 0 for none */
    uint64_t clock, passes; /* the second counts only those of requests */
    bool idle;              /* no request waits for this plan, so it spares what is in use */
} mw_slots;

/* The slot that spares the most of the path's tokens before its last, and how many. */
int mw_slots_best(const mw_slots *slots, mw_scoped_path path, size_t *reused);
/* A slot that holds the source's first `length` tokens, to be extended to the path: the source
 * itself if nothing is lost by that. MW_NO_SLOT if memory is short. */
int mw_slots_claim(mw_slots *slots, int source, size_t length, mw_scoped_path path);
/* Makes libllama forget whatever lies past the slot's ids. */
void mw_slots_roll_back(mw_slots *slots, int slot);
/* Frees the cells of the least recently used slot that is not claimed; false if there is none. */
bool mw_slots_evict(mw_slots *slots);
void mw_slots_end_plan(mw_slots *slots);
void mw_slots_clear(mw_slots *slots);

#endif
