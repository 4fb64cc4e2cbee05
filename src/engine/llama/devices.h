/* What runs a model: a GPU, our kernels, or ggml's for the CPU. */
#ifndef MW_DEVICES_H
#define MW_DEVICES_H

#include "kernels/kernels.h"
#include "midword/midword.h"

bool mw_runs_on_gpu(const mw_model_options *options);
/* NULL for ggml's. */
mw_status mw_choose_kernels(const mw_model_options *options, const mw_cpu_kernels **kernels,
                            mw_error *error);

#endif
