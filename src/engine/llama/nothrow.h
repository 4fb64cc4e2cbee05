/* The libllama calls whose C++ exceptions would escape into C and end the process. */
#ifndef MW_NOTHROW_H
#define MW_NOTHROW_H

#include <llama.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each returns INT32_MIN after an exception. */
int32_t mw_nothrow_tokenize(const struct llama_vocab *vocab, const char *text, int32_t length,
                            llama_token *ids, int32_t capacity, bool parse_special);
int32_t mw_nothrow_piece(const struct llama_vocab *vocab, llama_token id, char *bytes,
                         int32_t capacity, bool special);
int32_t mw_nothrow_process(struct llama_context *context, struct llama_batch_ext *batch);
int32_t mw_nothrow_chat(const char *chat_template, const struct llama_chat_message *messages,
                        size_t count, bool generates, char *text, int32_t capacity);

#ifdef __cplusplus
}
#endif
#endif
