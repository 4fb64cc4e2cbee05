/* Memory and time for translating one rule. All that is allocated is freed together, so a refusal
 * or a limit can leave from any depth at once. */
#ifndef MW_ARENA_H
#define MW_ARENA_H

#include <setjmp.h>

#include "base/base.h"

typedef struct mw_arena_block mw_arena_block;

typedef struct {
    mw_arena_block *blocks;
    size_t bytes, steps; /* steps are those of the present run */
    jmp_buf *way_out;
    mw_error *error;
    mw_status status;
} mw_arena;

/* Only inside `work` may the functions below be called. */
mw_status mw_arena_run(mw_arena *arena, void (*work)(void *user), void *user, mw_error *error);
void mw_arena_release(mw_arena *arena);

__attribute__((noreturn, format(printf, 3, 4))) void
mw_arena_fail(mw_arena *arena, mw_status status, const char *format, ...);
/* Counts work that allocates nothing. */
void mw_arena_spend(mw_arena *arena, size_t steps);
/* Zeroed. */
__attribute__((returns_nonnull)) void *mw_arena_alloc(mw_arena *arena, size_t size);
__attribute__((format(printf, 2, 3))) char *mw_arena_format(mw_arena *arena, const char *format,
                                                            ...);

/* For an MW_ARRAY. One with a capacity of 0 is borrowed, and is copied before it grows. */
void mw_arena_grow(mw_arena *arena, void *items, size_t count, size_t *capacity, size_t wanted,
                   size_t item_size);
#define MW_ARENA_RESERVE(arena, array, wanted)                                                     \
    mw_arena_grow(arena, &(array)->at, (array)->count, &(array)->capacity, wanted,                 \
                  sizeof(__typeof__(*(array)->at)))
#define MW_ARENA_PUSH(arena, array, item)                                                          \
    do {                                                                                           \
        __typeof__(*(array)->at) pushed = (item);                                                  \
        MW_ARENA_RESERVE(arena, array, (array)->count + 1);                                        \
        (array)->at[(array)->count++] = pushed;                                                    \
    } while (0)

#endif
