#include "engine/llama/states.h"

static mw_scoped_path path_of(const mw_state *state) {
    return (mw_scoped_path){state->scope, state->ids.at, state->ids.count};
}

int mw_states_best(const mw_states *states, mw_scoped_path path, size_t *length) {
    int best = MW_NO_STATE;
    *length = 0;
    for (int i = 0; i < MW_STATE_COUNT; i++) {
        size_t own = states->at[i].ids.count;
        if (own > *length && mw_common_start(path_of(&states->at[i]), path) == own) {
            best = i;
            *length = own;
        }
    }
    return best;
}

void mw_states_use(mw_states *states, int state) {
    if (state != MW_NO_STATE)
        states->at[state].used = states->batch;
}

/* The tokens that it spares, beside the state before it, over the time since it was used. So the
 * states along a text thin out with their distance from its end. */
static double worth_of(const mw_states *states, const mw_state *state) {
    mw_scoped_path before = path_of(state);
    size_t earlier;
    if (!before.length--)
        return 0;
    mw_states_best(states, before, &earlier);
    return (double)(state->ids.count - earlier) / (double)(states->batch - state->used);
}

int mw_states_claim(mw_states *states, size_t length) {
    int victim = MW_NO_STATE;
    double least = INFINITY;
    for (int i = 0; i < MW_STATE_COUNT; i++) {
        double worth =
            states->at[i].used < states->batch ? worth_of(states, &states->at[i]) : INFINITY;
        if (worth < least) {
            victim = i;
            least = worth;
        }
    }
    if (victim == MW_NO_STATE || !MW_RESERVE(&states->at[victim].ids, length))
        return MW_NO_STATE;
    states->at[victim].ids.count = 0;
    states->at[victim].used = states->batch;
    return victim;
}

void mw_states_set(mw_states *states, int state, mw_scoped_path path) {
    mw_state *own = &states->at[state];
    memcpy(own->ids.at, path.ids, path.length * sizeof *path.ids);
    own->ids.count = path.length;
    own->scope = path.scope;
}

void mw_states_clear(mw_states *states) {
    for (int i = 0; i < MW_STATE_COUNT; i++)
        free(states->at[i].ids.at);
    *states = (mw_states){0};
}
