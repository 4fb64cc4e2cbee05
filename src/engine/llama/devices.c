#include "engine/llama/devices.h"

#include <ggml-backend.h>
#include <stdio.h>

bool mw_runs_on_gpu(const mw_model_options *options) {
    return options->gpu_layers >= 0 && (ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_GPU) ||
                                        ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_IGPU));
}

/* Why our kernels cannot run under this llama.cpp, or NULL. */
static const char *obstacle(const mw_model_options *options) {
    const size_t shortest_hash = 7;
    const char *commit = ggml_commit();
    if (strlen(commit) < shortest_hash || strncmp(commit, MW_LLAMA_COMMIT, strlen(commit)) != 0)
        return "this llama.cpp is not the pinned one";
    /* A node does not say where it will run, and only the CPU runs custom ones. */
    if (mw_runs_on_gpu(options) || ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_ACCEL))
        return "llama.cpp has a GPU or a BLAS library to run the model on";
    return NULL;
}

static mw_status find_set(const char *name, const mw_cpu_kernels **kernels, mw_error *error) {
    char names[64] = "auto, ggml";
    for (size_t i = 0; (*kernels = mw_cpu_kernels_at(i)); i++) {
        if (!strcmp((*kernels)->name, name))
            return MW_OK;
        snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", (*kernels)->name);
    }
    return mw_fail(error, MW_ERROR_ARGUMENT, "on this CPU, kernels must be one of %s; got '%.40s'",
                   names, name);
}

mw_status mw_choose_kernels(const mw_model_options *options, const mw_cpu_kernels **kernels,
                            mw_error *error) {
    const char *name = options->kernels ? options->kernels : "auto", *why_not = obstacle(options);
    const mw_cpu_kernels *best = mw_cpu_kernels_at(0);
    *kernels = !strcmp(name, "auto") && !why_not && best != &mw_portable_cpu_kernels ? best : NULL;
    if (!strcmp(name, "auto") || !strcmp(name, "ggml"))
        return MW_OK;
    MW_TRY(find_set(name, kernels, error));
    if (why_not)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "the %s kernels cannot be used: %s", name,
                       why_not);
    return MW_OK;
}
