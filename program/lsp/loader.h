/* Loads the model on a thread of its own, and frees it when nobody has typed for a while. */
#ifndef MW_LSP_LOADER_H
#define MW_LSP_LOADER_H

#include "state.h"

typedef struct {
    lsp *server;
    const lsp_options *options;
    bool is_loading;
    double wakes_after; /* at the first key after this */
    double began;
    pthread_t thread;
    int done[2]; /* a pipe, which the thread closes */
    uint64_t percent;
    mw_model *model;
    mw_error error;
    mw_error complaint; /* the last that the user was shown */
} loader;

/* Starts loading, if the model is wanted and is not there. */
mw_status loader_wake(loader *d, mw_error *error);
/* Once `done` can be read. */
void loader_finish(loader *d);
/* When it will free the model; INFINITY for never. */
double loader_bedtime(const loader *d);
void loader_sleep(loader *d);

#endif
