/* The engine's `evaluate`. */
#ifndef MW_LLAMA_PASS_H
#define MW_LLAMA_PASS_H

#include "base/base.h"

mw_status mw_llama_evaluate(void *user, mw_pass *pass, mw_error *error);

#endif
