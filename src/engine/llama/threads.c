#include "engine/llama/threads.h"

#include <ggml-cpu.h>
#include <sys/resource.h>

#include "engine/llama/machine.h"
#include "engine/llama/nothrow.h"

typedef union {
    void *address;
    ggml_threadpool_t (*create)(struct ggml_threadpool_params *);
    void (*destroy)(ggml_threadpool_t);
} cpu_function;

/* The CPU back end may be a plug-in, so its functions are looked up. */
static cpu_function find_cpu_function(const char *name) {
    ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
    return (cpu_function){
        cpu ? ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(cpu), name) : NULL};
}

/* Without a pool, ggml starts new threads for every pass. */
void mw_threads_attach(mw_threads *threads, struct llama_context *context, int count, bool adapts) {
    *threads = (mw_threads){
        .count = count, .working = count, .processors = mw_processors(), .adapts = adapts};
    cpu_function pool = find_cpu_function("ggml_threadpool_new");
    struct ggml_threadpool_params params = ggml_threadpool_params_default(count);
    params.poll = !adapts; /* resting threads must not spin between passes */
    if (pool.address && (threads->pool = pool.create(&params)))
        llama_attach_threadpool(context, threads->pool, NULL);
}

void mw_threads_release(mw_threads *threads) {
    if (threads->pool)
        find_cpu_function("ggml_threadpool_free").destroy(threads->pool);
}

void mw_threads_adapt(mw_threads *threads, mw_usage used, double now) {
    mw_usage *window = &threads->window;
    window->seconds += used.seconds;
    window->processor_seconds += used.processor_seconds;
    window->preemptions += used.preemptions;
    if (window->seconds < 0.15)
        return;
    double processors = window->processor_seconds / window->seconds;
    /* Waiting for the disk also leaves processors idle, but nobody is pushed off one. */
    bool crowded = window->preemptions > 50 * window->seconds;
    if (crowded && processors < threads->working - 0.7) {
        threads->working = (int)fmax(processors + 0.1, 1);
        /* Trying all threads again may cost as much, so that is kept to a small share of time. */
        threads->rest_until = now + fmin(20 * window->seconds, 60);
    } else if (now > threads->rest_until) {
        threads->working = threads->count;
    }
    *window = (mw_usage){0};
}

static mw_usage usage_since(mw_usage start) {
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    double computed = (double)(own.ru_utime.tv_sec + own.ru_stime.tv_sec) +
                      (double)(own.ru_utime.tv_usec + own.ru_stime.tv_usec) * 1e-6;
    return (mw_usage){mw_now() - start.seconds, computed - start.processor_seconds,
                      (double)own.ru_nivcsw - start.preemptions};
}

int32_t mw_threads_process(mw_threads *threads, size_t busy, struct llama_context *context,
                           struct llama_batch_ext *batch) {
    int left = MW_MAX(threads->processors - (int)busy, 1);
    int count = busy ? MW_MIN(threads->working, left) : threads->working;
    llama_set_n_threads(context, count, count);
    if (!threads->adapts || busy)
        return mw_nothrow_process(context, batch);
    mw_usage start = usage_since((mw_usage){0});
    int32_t code = mw_nothrow_process(context, batch);
    mw_threads_adapt(threads, usage_since(start), mw_now());
    return code;
}
