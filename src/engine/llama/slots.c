#include "engine/llama/slots.h"

static mw_scoped_path path_of(const mw_slot *slot) {
    return (mw_scoped_path){slot->scope, slot->ids.at, slot->ids.count};
}

static size_t reusable(const mw_slots *slots, int index, mw_scoped_path path) {
    const mw_tokens *ids = &slots->at[index].ids;
    size_t common = mw_common_start(path_of(&slots->at[index]), path);
    if (slots->recurrent && common < ids->count)
        return 0;
    /* Cells that have left the window get reused, and a rewind would not say so. */
    if (slots->window && common &&
        llama_memory_seq_pos_min(slots->memory, index) >
            MW_MAX((int32_t)common - slots->window, 0) &&
        !slots->recurrent)
        return 0;
    return common;
}

int mw_slots_best(const mw_slots *slots, mw_scoped_path path, size_t *reused) {
    int best = MW_NO_SLOT;
    path.length--;
    *reused = 0;
    for (int i = 0; i < slots->count; i++) {
        size_t count = slots->at[i].ids.count;
        if (count < *reused)
            continue;
        size_t common = reusable(slots, i, path);
        if (common > *reused || (common && common == *reused && common == count)) {
            best = i;
            *reused = common;
        }
    }
    return best;
}

static void empty(mw_slots *slots, int index) {
    if (slots->at[index].ids.count)
        llama_memory_seq_rm(slots->memory, index, -1, -1);
    slots->at[index].ids.count = 0;
    slots->at[index].used = 0;
}

/* Whether another slot holds all but a few of this one's tokens. */
static bool is_near_copy(const mw_slots *slots, int index) {
    const size_t few = 64;
    const mw_tokens *ids = &slots->at[index].ids;
    for (int i = 0; i < slots->count && ids->count > few; i++) {
        const mw_tokens *other = &slots->at[i].ids;
        if (i != index && other->count + few >= ids->count &&
            mw_common_start(path_of(&slots->at[index]), path_of(&slots->at[i])) + few >= ids->count)
            return true;
    }
    return ids->count <= few;
}

static bool may_go(const mw_slots *slots, int index) {
    const uint64_t recent_passes = 256;
    return !slots->idle || slots->at[index].pass + recent_passes < slots->passes ||
           is_near_copy(slots, index);
}

/* Each key leaves a near copy or two of its document, and these must not push out another
 * document's only copy. */
static int choose_victim(const mw_slots *slots) {
    int oldest = MW_NO_SLOT, oldest_copy = MW_NO_SLOT;
    for (int i = 0; i < slots->count; i++) {
        const mw_slot *slot = &slots->at[i];
        if (slot->source || slot->claimed)
            continue;
        if (oldest == MW_NO_SLOT || slot->used < slots->at[oldest].used)
            oldest = i;
        if ((oldest_copy == MW_NO_SLOT || slot->used < slots->at[oldest_copy].used) &&
            is_near_copy(slots, i))
            oldest_copy = i;
    }
    if (oldest_copy != MW_NO_SLOT)
        return oldest_copy;
    return oldest != MW_NO_SLOT && may_go(slots, oldest) ? oldest : MW_NO_SLOT;
}

int mw_slots_claim(mw_slots *slots, int source, size_t length, mw_scoped_path path) {
    bool copies = source != MW_NO_SLOT;
    mw_slot *from = &slots->at[copies ? source : 0];
    bool in_place = copies && from->ids.count == length && !from->claimed && !from->snapshot;
    int index = in_place ? source : choose_victim(slots);
    if (index == MW_NO_SLOT || !MW_RESERVE(&slots->at[index].ids, path.length))
        return MW_NO_SLOT;
    mw_slot *slot = &slots->at[index];
    if (!in_place)
        empty(slots, index);
    if (!in_place && copies) {
        llama_memory_seq_cp(slots->memory, source, index, 0, (llama_pos)length);
        memcpy(slot->ids.at, from->ids.at, length * sizeof(mw_token));
        slot->ids.count = length;
        from->used = ++slots->clock;
        from->pass = slots->passes;
    }
    slot->scope = path.scope;
    slot->claimed = true;
    slot->snapshot = false;
    slot->used = ++slots->clock;
    slot->pass = slots->passes;
    return index;
}

void mw_slots_roll_back(mw_slots *slots, int slot) {
    mw_tokens *ids = &slots->at[slot].ids;
    if (slots->recurrent || !llama_memory_seq_rm(slots->memory, slot, (llama_pos)ids->count, -1)) {
        llama_memory_seq_rm(slots->memory, slot, -1, -1);
        ids->count = 0;
    }
}

bool mw_slots_evict(mw_slots *slots) {
    int oldest = MW_NO_SLOT;
    for (int i = 0; i < slots->count; i++)
        if (slots->at[i].ids.count && !slots->at[i].claimed &&
            (oldest == MW_NO_SLOT || slots->at[i].used < slots->at[oldest].used) &&
            may_go(slots, i))
            oldest = i;
    if (oldest != MW_NO_SLOT)
        empty(slots, oldest);
    return oldest != MW_NO_SLOT;
}

void mw_slots_end_plan(mw_slots *slots) {
    for (int i = 0; i < slots->count; i++)
        slots->at[i].source = slots->at[i].claimed = false;
}

void mw_slots_clear(mw_slots *slots) {
    for (int i = 0; i < slots->count; i++)
        empty(slots, i);
    llama_memory_clear(slots->memory, false);
}
