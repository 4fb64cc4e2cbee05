/* Threads that may tokenize or run a template, both of which recurse deeply. */
#ifndef MW_THREAD_H
#define MW_THREAD_H

#include <pthread.h>
#include <stdbool.h>

enum {
    MW_THREAD_STACK_BYTES = 8 << 20 /* macOS would give a sixteenth of this */
};

bool mw_thread_start(pthread_t *thread, void *(*work)(void *), void *user);

#endif
