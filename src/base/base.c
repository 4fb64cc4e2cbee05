#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

const char *mw_version(void) {
    return MW_VERSION;
}

void mw_free(void *memory) {
    free(memory);
}

void mw_describe(mw_error *error, mw_status status, const char *format, ...) {
    if (!error)
        return;
    char message[sizeof error->message]; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Quoted input must not break the line or steer a terminal. */
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F)
            *c = ' ';
    error->status = status;
    memcpy(error->message, message, strlen(message) + 1);
}

mw_status mw_read_sized(void *ours, size_t our_size, const void *theirs, const char *name,
                        mw_error *error) {
    size_t size = 0;
    if (theirs)
        memcpy(&size, theirs, sizeof size);
    if (size < sizeof size || size > 4096)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s.size must be set to sizeof(%s)", name, name);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s uses a field of a newer midword", name);
    memset(ours, 0, our_size);
    memcpy(ours, theirs, MW_MIN(size, our_size));
    return MW_OK;
}

bool mw_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted <= *capacity && *capacity)
        return true;
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    size_t grown = MW_MAX(MW_MAX(wanted, *capacity * 2), 8);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, grown * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

bool mw_set_bytes(mw_bytes *bytes, mw_text text) {
    if (!MW_RESERVE(bytes, text.length + 1))
        return false;
    mw_copy(bytes->at, text.bytes, text.length);
    bytes->at[text.length] = '\0';
    bytes->count = text.length;
    return true;
}

void mw_shrink(void *items, size_t *capacity, size_t count, size_t item_size) {
    size_t enough = 2 * count + 8;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = *capacity > 2 * enough ? realloc(memory, enough * item_size) : NULL;
    if (!memory)
        return;
    memcpy(items, &memory, sizeof memory);
    *capacity = enough;
}

size_t mw_common_bytes(const void *a, const void *b, size_t limit) {
    enum {
        STRIDE = 256
    };
    const char *x = a, *y = b;
    if (a == b)
        return limit;
    size_t same = 0;
    while (same + STRIDE <= limit && memcmp(x + same, y + same, STRIDE) == 0)
        same += STRIDE;
    while (same < limit && x[same] == y[same])
        same++;
    return same;
}

bool mw_is_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && memcmp(at, name, length) == 0)
            return true;
        at += size;
    }
    return false;
}

double mw_now(void) {
    struct timespec now;
#ifdef CLOCK_MONOTONIC
    clock_gettime(CLOCK_MONOTONIC, &now);
#else
    timespec_get(&now, TIME_UTC);
#endif
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
