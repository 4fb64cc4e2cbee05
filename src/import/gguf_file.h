/* A GGUF file's header, read without loading the model. */
#ifndef MW_GGUF_FILE_H
#define MW_GGUF_FILE_H

#include <gguf.h>

#include "base/base.h"

/* What an import says beyond llama.cpp's keys. The last three are arrays of ids. */
#define MW_KEY_SOURCE "midword.source"
#define MW_KEY_NO_BOS "midword.no_bos" /* the end token only stands in for one */
#define MW_KEY_END_TOKENS "midword.end_tokens"
#define MW_KEY_STRIPS_LEFT "midword.strips_left"
#define MW_KEY_STRIPS_RIGHT "midword.strips_right"

/* Of tokenizer.ggml.token_type. */
enum {
    MW_TYPE_NORMAL = 1,
    MW_TYPE_SPECIAL = 3,
    MW_TYPE_ADDED = 4,
    MW_TYPE_PADDING = 5,
    MW_TYPE_BYTE = 6
};

/* Names what is wrong with a file that is not a whole GGUF. Free the header with gguf_free. */
mw_status mw_gguf_read_header(const char *path, struct gguf_context **header, mw_error *error);
mw_status mw_gguf_check(const char *path, mw_error *error);

/* These give "", false or no ids unless the key is there, with that type. */
const char *mw_gguf_text(const struct gguf_context *header, const char *key);
bool mw_gguf_is_on(const struct gguf_context *header, const char *key);
const int32_t *mw_gguf_numbers(const struct gguf_context *header, const char *key, size_t *count);
/* How many files the model is split into. */
int mw_gguf_part_count(const struct gguf_context *header);

#endif
