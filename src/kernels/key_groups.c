#include "kernels/key_groups.h"

enum {
    HIDDEN = 0xFC00, /* minus infinity, in half precision */
    READING_COST = 3 /* of fetching a key, in tokens that are scored against it */
};

bool mw_write_order_init(mw_write_order *order, size_t cache_cells) {
    order->marks = calloc(cache_cells, sizeof *order->marks);
    return order->marks && MW_RESERVE(&order->cells, cache_cells);
}

void mw_write_order_release(mw_write_order *order) {
    free(order->cells.at);
    free(order->marks);
}

void mw_write_order_add(mw_write_order *order, const int64_t *cells, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        order->marks[cells[i]] = 1;
    for (size_t i = 0; i < order->cells.count; i++)
        if (!order->marks[order->cells.at[i]])
            order->cells.at[kept++] = order->cells.at[i];
    for (size_t i = 0; i < count; i++) {
        order->marks[cells[i]] = 0;
        order->cells.at[kept++] = (int32_t)cells[i];
    }
    order->cells.count = kept;
}

static size_t cell_at(mw_token_view view, size_t column) {
    return view.cells ? (size_t)view.cells[column] : column;
}

/* Every token of a group is scored against all of its keys, so a stranger is better off alone. */
static bool should_join(const mw_key_group *group, const uint32_t *marks, mw_token_view view) {
    size_t own = 0, added = 0;
    if (group->tokens == MW_GROUP_TOKENS)
        return false;
    for (size_t column = 0; column < view.columns; column++)
        if (view.mask[column] != HIDDEN) {
            own++;
            if (!marks[cell_at(view, column)])
                added++;
        }
    size_t together = (group->keys + added) * (READING_COST + group->tokens + 1);
    size_t apart = group->keys * (READING_COST + group->tokens) +
                   mw_round_up(own, MW_KEY_BLOCK) * (READING_COST + 1);
    return together <= apart;
}

static void join(mw_key_group *group, uint32_t *marks, mw_token_view view) {
    uint32_t bit = 1U << group->tokens++;
    size_t added = 0;
    for (size_t column = 0; column < view.columns; column++)
        if (view.mask[column] != HIDDEN) {
            if (!marks[cell_at(view, column)])
                added++;
            marks[cell_at(view, column)] |= bit;
        }
    group->keys += added;
}

/* Turns the marks into the group's keys, and clears them even if memory is short. */
static bool close_group(mw_key_groups *groups, mw_write_order *order, mw_key_group group) {
    size_t at = groups->cells.count;
    group.first_key = at;
    group.keys = mw_round_up(MW_MAX(group.keys, 1), MW_KEY_BLOCK);
    size_t end = at + group.keys;
    bool fits = MW_RESERVE(&groups->cells, end) && MW_RESERVE(&groups->viewers, end) &&
                MW_PUSH(&groups->list, group);
    for (size_t i = 0; i < order->cells.count; i++) {
        int32_t cell = order->cells.at[i];
        if (fits && order->marks[cell]) {
            groups->cells.at[at] = cell;
            groups->viewers.at[at++] = order->marks[cell];
        }
        order->marks[cell] = 0;
    }
    if (!fits)
        return false;
    /* Padding repeats a real key, since zero times whatever lies in another cell may be NaN. */
    for (; at < end; at++) {
        groups->cells.at[at] = at > group.first_key ? groups->cells.at[at - 1] : 0;
        groups->viewers.at[at] = 0;
    }
    groups->cells.count = groups->viewers.count = end;
    groups->most_keys = MW_MAX(groups->most_keys, group.keys);
    return true;
}

bool mw_group_keys(mw_key_groups *groups, mw_write_order *order, size_t tokens,
                   mw_token_view (*view_of)(const void *user, size_t token), const void *user) {
    mw_key_group group = {0};
    groups->list.count = groups->cells.count = groups->viewers.count = groups->most_keys = 0;
    for (size_t token = 0; token < tokens; token++) {
        mw_token_view view = view_of(user, token);
        if (group.tokens && !should_join(&group, order->marks, view)) {
            if (!close_group(groups, order, group))
                return false;
            group = (mw_key_group){.first_token = token};
        }
        join(&group, order->marks, view);
    }
    return close_group(groups, order, group);
}

void mw_key_groups_release(mw_key_groups *groups) {
    free(groups->list.at);
    free(groups->cells.at);
    free(groups->viewers.at);
}
