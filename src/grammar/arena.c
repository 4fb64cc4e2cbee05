#include "grammar/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"

enum {
    BLOCK_BYTES = 1 << 15
};

struct mw_arena_block {
    mw_arena_block *next;
    size_t used, size;
    max_align_t data[];
};

mw_status mw_arena_run(mw_arena *arena, void (*work)(void *user), void *user, mw_error *error) {
    jmp_buf way_out;
    arena->way_out = &way_out;
    arena->error = error;
    arena->status = MW_OK;
    arena->steps = 0;
    if (!setjmp(way_out))
        work(user);
    arena->way_out = NULL;
    return arena->status;
}

void mw_arena_release(mw_arena *arena) {
    for (mw_arena_block *block; (block = arena->blocks); free(block))
        arena->blocks = block->next;
}

void mw_arena_fail(mw_arena *arena, mw_status status, const char *format, ...) {
    char message[sizeof arena->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    arena->status = mw_fail(arena->error, status, "%s", message);
    longjmp(*arena->way_out, 1);
}

void mw_arena_spend(mw_arena *arena, size_t steps) {
    if ((arena->steps += steps) > MW_MAX_RULE_STEPS)
        mw_arena_fail(arena, MW_ERROR_LIMIT, "the rule is too complex: it takes over %d steps",
                      MW_MAX_RULE_STEPS);
}

void *mw_arena_alloc(mw_arena *arena, size_t size) {
    mw_arena_block *block = arena->blocks;
    size = mw_round_up(size, _Alignof(max_align_t));
    if (!block || size > block->size - block->used) {
        size_t room = MW_MAX(size, (size_t)BLOCK_BYTES);
        if ((arena->bytes += room) > MW_MAX_RULE_MEMORY)
            mw_arena_fail(arena, MW_ERROR_LIMIT, "the rule is too complex: it takes over %d MiB",
                          MW_MAX_RULE_MEMORY >> 20);
        if (!(block = calloc(1, sizeof *block + room)))
            mw_arena_fail(arena, MW_ERROR_MEMORY, "out of memory");
        block->next = arena->blocks;
        block->size = room;
        arena->blocks = block;
    }
    block->used += size;
    return (char *)block->data + block->used - size;
}

char *mw_arena_format(mw_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = mw_arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void mw_arena_grow(mw_arena *arena, void *items, size_t count, size_t *capacity, size_t wanted,
                   size_t item_size) {
    void *old;
    if (wanted <= *capacity)
        return;
    size_t room = MW_MAX(wanted, 2 * *capacity);
    void *larger = mw_arena_alloc(arena, room * item_size);
    memcpy(&old, items, sizeof old);
    mw_copy(larger, old, count * item_size);
    memcpy(items, &larger, sizeof larger);
    *capacity = room;
}
