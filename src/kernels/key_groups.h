/* Which keys each token attends to, and in what order.
 *
 * Cells of the cache are reused, so their numbers say nothing about the text, and a sum over them
 * would depend on what was served before. But a token is always written after the tokens that it
 * sees. So the order of writing is, for every token, the order of position.
 *
 * Tokens that see mostly the same keys form a group, which reads those keys once. */
#ifndef MW_KEY_GROUPS_H
#define MW_KEY_GROUPS_H

#include "base/base.h"

enum {
    MW_KEY_BLOCK = 64,   /* a group's keys are padded to a multiple of this */
    MW_GROUP_TOKENS = 32 /* the bits of a `viewers` word */
};

/* The cells of one cache, in the order in which they were last written. */
typedef struct {
    MW_ARRAY(int32_t) cells;
    uint32_t *marks; /* one for each cell of the cache; zero between calls */
} mw_write_order;

/* These return false when memory is short. */
bool mw_write_order_init(mw_write_order *order, size_t cache_cells);
void mw_write_order_release(mw_write_order *order);
void mw_write_order_add(mw_write_order *order, const int64_t *cells, size_t count);

typedef struct {
    size_t first_token, tokens;
    size_t first_key, keys;
} mw_key_group;

typedef struct {
    MW_ARRAY(mw_key_group) list;
    MW_ARRAY(int32_t) cells;    /* of each key */
    MW_ARRAY(uint32_t) viewers; /* bit i: the group's token i sees this key */
    size_t most_keys;           /* of any group */
} mw_key_groups;

/* What one token sees: column i, unless its mask is minus infinity in half precision. */
typedef struct {
    const uint16_t *mask;
    const int32_t *cells; /* of the columns; NULL if column i is cell i */
    size_t columns;
} mw_token_view;

bool mw_group_keys(mw_key_groups *groups, mw_write_order *order, size_t tokens,
                   mw_token_view (*view_of)(const void *user, size_t token), const void *user);
void mw_key_groups_release(mw_key_groups *groups);

#endif
