/* Remembers how recent texts were tokenized, so that an edit costs only the part around it. */
#ifndef MW_DOCUMENTS_H
#define MW_DOCUMENTS_H

#include <stdatomic.h>

#include "text/vocab.h"

typedef struct {
    mw_bytes text;
    mw_tokens ids;
    MW_ARRAY(uint32_t) ends; /* where each token ends in the text; only if `aligned` */
    bool aligned;            /* the tokens spell the text, apart from bytes that none can */
    unsigned flags;
    uint64_t scope, used;
} mw_document;

typedef struct {
    mw_document recent[16], spare;
    uint64_t clock;
    atomic_bool busy;
} mw_document_cache;

/* One scope's part of a cache, which may be NULL. */
typedef struct {
    mw_document_cache *cache;
    uint64_t scope;
} mw_documents;

/* Appends the text's tokens, and says whether they spell it. Any thread may call this: one that
 * finds another at work does without the cache, and so never waits. */
mw_status mw_documents_encode(mw_documents documents, const mw_vocab *vocab, const char *text,
                              size_t length, unsigned flags, mw_tokens *ids, bool *aligned,
                              mw_error *error);
void mw_documents_clear(mw_document_cache *cache);

#endif
