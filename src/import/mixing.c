#include "import/import.h"

#include <llama.h>

mw_status mw_import_mix(const char *from, const char *to, const mw_model_options *options,
                        mw_error *error) {
    llama_model_quantize_params params = llama_model_quantize_default_params();
    params.ftype = LLAMA_FTYPE_MOSTLY_Q4_K_M;
    params.nthread = (int32_t)options->threads;
    if (options->progress && !options->progress(options->user, "quantizing", 0, 1))
        return mw_fail(error, MW_ERROR_CANCELLED, "the import was cancelled");
    if (llama_model_quantize(from, to, &params) != 0)
        return mw_fail(error, MW_ERROR_IO,
                       "llama.cpp could not write %s; its log, shown by --verbose, says why", to);
    return MW_OK;
}
