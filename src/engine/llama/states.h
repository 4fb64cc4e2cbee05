/* The saved states of a hybrid model's recurrent layers, each after some path. A state cannot be
 * rewound, so a path goes on from the last one that lies on it. Attention's cells are kept apart
 * from these, in slots. */
#ifndef MW_STATES_H
#define MW_STATES_H

#include "engine/llama/slots.h"
#include "kernels/kernels.h"

enum {
    MW_STATE_COUNT = 16 /* each may take tens of megabytes */
};

typedef struct {
    uint64_t scope;
    mw_tokens ids; /* empty if it holds none */
    uint64_t used; /* the last batch that read or wrote it */
} mw_state;

typedef struct {
    mw_state at[MW_STATE_COUNT];
    uint64_t batch;
} mw_states;

/* The furthest along the path, or MW_NO_STATE; and how many tokens it has. */
int mw_states_best(const mw_states *states, mw_scoped_path path, size_t *length);
/* The present batch reads it. It takes MW_NO_STATE too. */
void mw_states_use(mw_states *states, int state);
/* One for the present batch to write, which holds nothing until it is given its path. MW_NO_STATE
 * if memory is short. */
int mw_states_claim(mw_states *states, size_t length);
void mw_states_set(mw_states *states, int state, mw_scoped_path path);
void mw_states_clear(mw_states *states);

#endif
