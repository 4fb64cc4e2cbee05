/* An unmodified vLLM server as a narrow engine. docs/vllm.md gives the method. */
#ifndef MW_VLLM_H
#define MW_VLLM_H

#include "midword/midword.h"

typedef struct mw_vllm mw_vllm;

/* Asks the server for the model called `name`, or with NULL for its first. The caller frees `vllm`
 * either way. */
mw_status mw_vllm_connect(const char *name, const mw_model_options *options, mw_vllm **vllm,
                          mw_error *error);
void mw_vllm_free(mw_vllm *vllm);
const char *mw_vllm_name(const mw_vllm *vllm);
/* Where the server got the model: a Hub repository or a folder. */
const char *mw_vllm_source(const mw_vllm *vllm);
/* Checks the vocabulary against the server, and probes for an exact route. */
mw_status mw_vllm_start(mw_vllm *vllm, const mw_vocab *vocab, mw_engine *engine, mw_error *error);
/* A line on how nodes are asked about, after the probe. */
const char *mw_vllm_route(const mw_vllm *vllm, bool *slow);

#endif
