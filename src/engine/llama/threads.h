/* The threads that run a model. ggml's threads spin while they wait for each other, so two that
 * have to share a processor make a pass many times slower than one thread would. Unless the caller
 * chose their number, some are therefore rested while other programs are busy. */
#ifndef MW_THREADS_H
#define MW_THREADS_H

#include <llama.h>

#include "base/base.h"

typedef struct {
    double seconds, processor_seconds, preemptions;
} mw_usage;

typedef struct {
    ggml_threadpool_t pool;
    int count, working, processors;
    bool adapts;
    mw_usage window; /* of the passes since the last decision */
    double rest_until;
} mw_threads;

void mw_threads_attach(mw_threads *threads, struct llama_context *context, int count, bool adapts);
/* Call it after freeing the context. */
void mw_threads_release(mw_threads *threads);
/* Runs the batch, leaving a processor to each of our own `busy` threads. Returns libllama's code.
 */
int32_t mw_threads_process(mw_threads *threads, size_t busy, struct llama_context *context,
                           struct llama_batch_ext *batch);
/* Takes in what a pass used, and sets `working` for those after `now`. */
void mw_threads_adapt(mw_threads *threads, mw_usage used, double now);

#endif
