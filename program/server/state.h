/* What all of a server's threads share. */
#ifndef MW_SERVER_STATE_H
#define MW_SERVER_STATE_H

#include "options.h"
#include "scheduler/scheduler.h"
#include "watchdog.h"

typedef struct {
    mw_model *model;
    const mw_vocab *vocab;
    size_t context;
    server_options options;
    uint64_t salt; /* from which each key gets its own */
    int64_t started;
    mw_scheduler scheduler;
    watchdog watchdog;
    atomic_size_t open_exchanges;
    atomic_bool said_no_fim;
} server;

#endif
