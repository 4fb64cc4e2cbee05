/* Remembers how recent texts were tokenized, so that an edit costs only the part around it. */
#ifndef MW_DOCUMENTS_H
#define MW_DOCUMENTS_H

#include "text/vocab.h"

typedef struct {
    mw_bytes text;
    mw_tokens ids;
    MW_ARRAY(uint32_t) ends; /* where each token ends in the text; only if `aligned` */
    bool aligned;            /* the tokens spell the text, apart from bytes that none can */
    unsigned flags;
    uint64_t used;
} mw_document;

typedef struct {
    mw_document recent[16], spare;
    uint64_t clock;
} mw_documents;

/* The document holds until the next call. */
mw_status mw_documents_encode(mw_documents *documents, const mw_vocab *vocab, const char *text,
                              size_t length, unsigned flags, const mw_document **document,
                              mw_error *error);
void mw_documents_clear(mw_documents *documents);

#endif
