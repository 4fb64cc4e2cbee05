/* XGrammar behind the recognizer interface. */
#ifndef MW_XGRAMMAR_COMPILER_H
#define MW_XGRAMMAR_COMPILER_H

#include "midword/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mw_xgrammar mw_xgrammar;

/* It does no work before the first grammar. NULL if memory is short. */
mw_xgrammar *mw_xgrammar_new(const mw_vocab *vocab);
void mw_xgrammar_free(mw_xgrammar *xgrammar);
/* An mw_compiler. */
mw_status mw_xgrammar_compile(void *xgrammar, const char *gbnf, size_t length,
                              mw_recognizer *recognizer, mw_error *error);

#ifdef __cplusplus
}
#endif
#endif
