/* libllama's tokenizer as the core's black box. */
#include "engine/gguf_model.h"

#include "base/limits.h"

/* std::regex recurses for each character of a match, so a long run overflows the stack. */
enum {
    LONGEST_RUN = 1024
};

/* 1 for what is surely a letter, 2 for what surely is not, 0 for a digit or if it is unclear. Going
 * from one to the other ends any match. */
static int character_class(const unsigned char *at) {
    if (*at < 0x80)
        return (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z' ? 1 : *at >= '0' && *at <= '9' ? 0 : 2;
    if ((*at >= 0xC4 && *at <= 0xC9) || *at == 0xD0 || *at == 0xD1 || (*at >= 0xE5 && *at <= 0xEC))
        return 1;
    return *at == 0xE3 && at[1] == 0x80 && at[2] <= 0x82 ? 2 : 0;
}

/* How much of the text has no run too long to tokenize in one call. */
static size_t safe_length(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    int class = 0;
    for (size_t i = 0, run_start = 0; i < length; i++) {
        if ((bytes[i] & 0xC0) == 0x80)
            continue;
        if (i - run_start >= LONGEST_RUN)
            return i;
        int next = character_class(bytes + i);
        if (next && next != class) {
            class = next;
            run_start = i;
        }
    }
    return length;
}

static bool tokenize(void *user, const char *text, size_t length, bool parse_special, mw_token *ids,
                     size_t capacity, size_t *count) {
    const mw_gguf_model *model = user;
    *count = 0;
    for (size_t at = 0, part; at < length; at += part) {
        part = model->splits_runs ? safe_length(text + at, length - at) : length;
        size_t used = MW_MIN(*count, capacity);
        int32_t added = mw_guarded_tokenize(model->tokens, text + at, (int32_t)part, ids + used,
                                            (int32_t)(capacity - used), parse_special);
        if (added == INT32_MIN)
            return false;
        *count += (size_t)abs(added);
    }
    return true;
}

/* libllama splits text for these without std::regex. */
static bool survives_runs(const mw_gguf_model *model) {
    char name[32] = "";
    llama_model_meta_val_str(model->model, "tokenizer.ggml.pre", name, sizeof name);
    return llama_vocab_type(model->tokens) != LLAMA_VOCAB_TYPE_BPE || !strcmp(name, "gpt-2") ||
           !strcmp(name, "smollm") || !strcmp(name, "qwen2") || !strcmp(name, "llama-bpe");
}

/* Where the file names none, libllama's BOS is an arbitrary ordinary token. */
static mw_token document_start(const mw_gguf_model *model, const mw_piece *pieces, size_t count) {
    mw_token candidates[] = {llama_vocab_bos(model->tokens), llama_vocab_eos(model->tokens)};
    for (size_t i = 0; i < MW_COUNT(candidates); i++) {
        mw_token id = candidates[i];
        if (id >= 0 && (size_t)id < count &&
            (pieces[id].kind != MW_TOKEN_TEXT ||
             (i == 0 && llama_vocab_get_add_bos(model->tokens))))
            return id;
    }
    return MW_NO_TOKEN;
}

/* libllama ends a completion at Qwen's separator, but not at StarCoder's or CodeGemma's. */
static bool separates_files(const mw_gguf_model *model, mw_token id) {
    const char *name = llama_vocab_get_text(model->tokens, id);
    return !strcmp(name, "<file_sep>") || !strcmp(name, "<|file_separator|>");
}

static mw_status read_pieces(const mw_gguf_model *model, mw_piece *pieces, size_t count,
                             mw_bytes *arena, mw_error *error) {
    for (mw_token id = 0; id < (mw_token)count; id++) {
        MW_ALLOCATED(MW_RESERVE(arena, arena->count + MW_MAX_PIECE_BYTES), error);
        char *bytes = arena->at + arena->count;
        int32_t length = mw_guarded_piece(model->tokens, id, bytes, MW_MAX_PIECE_BYTES, false);
        bool ends = llama_vocab_is_eog(model->tokens, id) || separates_files(model, id);
        pieces[id].kind = ends ? MW_TOKEN_END : length ? MW_TOKEN_TEXT : MW_TOKEN_CONTROL;
        if (length == 0)
            length = mw_guarded_piece(model->tokens, id, bytes, MW_MAX_PIECE_BYTES, true);
        if (length < 0)
            return mw_fail(error, MW_ERROR_FORMAT, "the model's token %d is damaged or too long",
                           id);
        pieces[id].length = (uint32_t)length;
        arena->count += (size_t)length;
    }
    for (size_t id = 0, at = 0; id < count; at += pieces[id++].length)
        pieces[id].bytes = arena->at + at;
    return MW_OK;
}

mw_status mw_gguf_make_vocab(mw_gguf_model *model, mw_error *error) {
    size_t count = (size_t)llama_vocab_n_tokens(model->tokens);
    mw_piece *pieces = calloc(count + 1, sizeof *pieces);
    mw_bytes arena = {0};
    MW_ALLOCATED(pieces, error);
    model->splits_runs = !survives_runs(model);
    mw_status status = read_pieces(model, pieces, count, &arena, error);
    mw_tokenizer tokenizer = {sizeof tokenizer,
                              pieces,
                              count,
                              document_start(model, pieces, count),
                              llama_vocab_get_add_bos(model->tokens),
                              tokenize,
                              model};
    if (status == MW_OK)
        status = mw_vocab_new(&tokenizer, &model->vocab, error);
    free(pieces);
    free(arena.at);
    return status;
}
