#include "scheduler/thread.h"

bool mw_thread_start(pthread_t *thread, void *(*work)(void *), void *user) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MW_THREAD_STACK_BYTES);
    bool has_started = pthread_create(thread, &attributes, work, user) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}
