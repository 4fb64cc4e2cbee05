#include "engine/llama/nothrow.h"

template <typename Call> static int32_t caught(Call call) {
    try {
        return call();
    } catch (...) {
        return INT32_MIN;
    }
}

int32_t mw_nothrow_tokenize(const llama_vocab *vocab, const char *text, int32_t length,
                            llama_token *ids, int32_t capacity, bool parse_special) {
    return caught(
        [&] { return llama_tokenize(vocab, text, length, ids, capacity, false, parse_special); });
}

int32_t mw_nothrow_piece(const llama_vocab *vocab, llama_token id, char *bytes, int32_t capacity,
                         bool special) {
    return caught([&] { return llama_token_to_piece(vocab, id, bytes, capacity, 0, special); });
}

int32_t mw_nothrow_process(llama_context *context, llama_batch_ext *batch) {
    return caught([&] { return llama_process(context, LLAMA_PROCESS_TYPE_DECODE, batch); });
}

int32_t mw_nothrow_chat(const char *chat_template, const llama_chat_message *messages, size_t count,
                        bool generates, char *text, int32_t capacity) {
    return caught([&] {
        return llama_chat_apply_template(chat_template, messages, count, generates, text, capacity);
    });
}
