#include "engine/llama/gguf_vocab.h"

#include "base/limits.h"
#include "import/gguf_file.h"
#include "text/vocab.h"

typedef struct {
    mw_gguf_model *model;
    const struct gguf_context *header;
    mw_piece *pieces;
    size_t count;
    mw_bytes arena;
    mw_strings names;
    mw_error *error;
} reading;

static bool tokenize(void *user, const char *text, size_t length, bool parse_special, mw_token *ids,
                     size_t capacity, size_t *count) {
    mw_tokens found = {0};
    bool fine = mw_llama_tokenize(user, text, length, parse_special, NULL, &found);
    *count = found.count;
    mw_copy(ids, found.at, MW_MIN(found.count, capacity) * sizeof *ids);
    free(found.at);
    return fine;
}

/* libllama splits text for these without std::regex. */
static bool survives_runs(const reading *r) {
    return llama_vocab_type(r->model->tokens) != LLAMA_VOCAB_TYPE_BPE ||
           mw_is_listed("gpt-2 smollm qwen2 llama-bpe dbrx",
                        mw_gguf_text(r->header, "tokenizer.ggml.pre"));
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

static bool lists(const reading *r, const char *key, mw_token id) {
    size_t count;
    const int32_t *ids = mw_gguf_numbers(r->header, key, &count);
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static bool is_named_by_a_key(const reading *r, mw_token id) {
    for (int64_t key = 0; key < gguf_get_n_kv(r->header); key++)
        if (strstr(gguf_get_key(r->header, key), "_token_id") &&
            gguf_get_kv_type(r->header, key) == GGUF_TYPE_UINT32 &&
            gguf_get_val_u32(r->header, key) == (uint32_t)id)
            return true;
    return false;
}

static bool is_in_template(const reading *r, mw_token id) {
    const char *source = mw_gguf_chat_template(r->model);
    return source && strstr(source, llama_vocab_get_text(r->model->tokens, id));
}

/* libllama makes an end token of whatever is spelled like one, such as Qwen2's ordinary </s>. That
 * mends files with wrong types, so it stands if the file gives the token any such use. */
static bool is_only_spelled_like_an_end(const reading *r, mw_token id) {
    const struct llama_vocab *tokens = r->model->tokens;
    if (!llama_vocab_is_eog(tokens, id) || id == llama_vocab_eos(tokens) ||
        id == llama_vocab_fim_pad(tokens) || id == llama_vocab_fim_rep(tokens) ||
        id == llama_vocab_fim_sep(tokens))
        return false;
    size_t count;
    const int32_t *types = mw_gguf_numbers(r->header, "tokenizer.ggml.token_type", &count);
    return (size_t)id < count && types[id] == MW_TYPE_NORMAL && !is_named_by_a_key(r, id) &&
           !is_in_template(r, id);
}

static mw_status add_marker(reading *r, mw_token id, enum llama_token_attr attributes) {
    const char *name = llama_vocab_get_text(r->model->tokens, id);
    bool control = attributes & (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN);
    /* Others are only text, such as runs of spaces and HTML tags. */
    bool framed = !strncmp(name, "<|", 2) || !strncmp(name, "<｜", strlen("<｜"));
    bool bracketed = name[0] == '<' || name[0] == '[';
    mw_marker marker = {
        .id = id,
        .control = control,
        .structural = !control && (framed || (bracketed && is_in_template(r, id))),
        .strips_left = attributes & LLAMA_TOKEN_ATTR_LSTRIP || lists(r, MW_KEY_STRIPS_LEFT, id),
        .strips_right = attributes & LLAMA_TOKEN_ATTR_RSTRIP || lists(r, MW_KEY_STRIPS_RIGHT, id)};
    MW_ALLOCATED(!*name || (MW_APPEND(&r->names.bytes, name, strlen(name)) &&
                            MW_PUSH(&r->names.ends, (uint32_t)r->names.bytes.count) &&
                            MW_PUSH(&r->model->tokenizer.markers, marker)),
                 r->error);
    return MW_OK;
}

static mw_status read_piece(reading *r, mw_token id) {
    const struct llama_vocab *tokens = r->model->tokens;
    MW_ALLOCATED(MW_RESERVE(&r->arena, r->arena.count + MW_MAX_PIECE_BYTES), r->error);
    char *bytes = r->arena.at + r->arena.count;
    bool ordinary = is_only_spelled_like_an_end(r, id);
    int32_t length = mw_nothrow_piece(tokens, id, bytes, MW_MAX_PIECE_BYTES, ordinary);
    mw_piece *piece = &r->pieces[id];
    piece->kind = length ? MW_TOKEN_TEXT : MW_TOKEN_CONTROL;
    bool ends_middle = mw_is_listed("▁<EOT> <file_sep>", llama_vocab_get_text(tokens, id));
    if (!ordinary &&
        (llama_vocab_is_eog(tokens, id) || separates_files(r->model, id) || ends_middle))
        piece->kind = MW_TOKEN_END;
    if (length == 0)
        length = mw_nothrow_piece(tokens, id, bytes, MW_MAX_PIECE_BYTES, true);
    if (length < 0)
        return mw_fail(r->error, MW_ERROR_FORMAT, "the model's token %d is damaged or too long",
                       id);
    piece->length = (uint32_t)length;
    r->arena.count += (size_t)length;
    enum llama_token_attr attributes = llama_vocab_get_attr(tokens, id);
    const int named =
        LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_USER_DEFINED | LLAMA_TOKEN_ATTR_UNKNOWN;
    return !ordinary && attributes & named ? add_marker(r, id, attributes) : MW_OK;
}

static mw_status read_pieces(reading *r) {
    size_t count;
    const int32_t *ends = mw_gguf_numbers(r->header, MW_KEY_END_TOKENS, &count);
    MW_TRY(mw_check_ids(ends, count, r->count, "the model's end tokens", r->error));
    for (mw_token id = 0; id < (mw_token)r->count; id++)
        MW_TRY(read_piece(r, id));
    for (size_t i = 0; i < count; i++)
        r->pieces[ends[i]].kind = MW_TOKEN_END;
    for (size_t id = 0, at = 0; id < r->count; at += r->pieces[id++].length)
        r->pieces[id].bytes = r->arena.at + at;
    return MW_OK;
}

/* The file may name them, and libllama knows some names that the core does not. */
static void read_fim_markers(mw_gguf_model *model) {
    mw_token *served = model->vocab->served_fim, *fim = model->vocab->fim;
    served[MW_FIM_PREFIX] = llama_vocab_fim_pre(model->tokens);
    served[MW_FIM_SUFFIX] = llama_vocab_fim_suf(model->tokens);
    served[MW_FIM_MIDDLE] = llama_vocab_fim_mid(model->tokens);
    served[MW_FIM_REPOSITORY] = llama_vocab_fim_rep(model->tokens);
    served[MW_FIM_SEPARATOR] = llama_vocab_fim_sep(model->tokens);
    bool is_suffix_first = fim[MW_FIM_PREFIX] >= 0 && fim[MW_FIM_MIDDLE] < 0;
    for (size_t i = 0; !is_suffix_first && i < MW_FIM_MARKERS; i++)
        fim[i] = served[i] >= 0 ? served[i] : fim[i];
}

static mw_status make_vocab(reading *r) {
    mw_gguf_model *model = r->model;
    mw_llama_tokenizer *own = &model->tokenizer;
    MW_ALLOCATED(r->pieces, r->error);
    own->tokens = model->tokens;
    own->splits_runs = !survives_runs(r);
    own->composes = llama_vocab_type(model->tokens) == LLAMA_VOCAB_TYPE_BPE &&
                    mw_gguf_is_on(r->header, "tokenizer.ggml.normalizer.nfc");
#ifndef MW_WITH_UTF8PROC
    if (own->composes)
        return mw_fail(r->error, MW_ERROR_UNSUPPORTED,
                       "this tokenizer composes accents, and midword was built without utf8proc");
#endif
    MW_TRY(read_pieces(r));
    MW_ALLOCATED(mw_matcher_build(&own->names, &r->names), r->error);
    mw_tokenizer tokenizer = {.size = sizeof tokenizer,
                              .pieces = r->pieces,
                              .piece_count = r->count,
                              .bos = document_start(model, r->pieces, r->count),
                              .add_bos = llama_vocab_get_add_bos(model->tokens),
                              .tokenize = tokenize,
                              .user = own};
    model->template_bos = mw_gguf_is_on(r->header, MW_KEY_NO_BOS) ? MW_NO_TOKEN : tokenizer.bos;
    MW_TRY(mw_vocab_new(&tokenizer, &model->vocab, r->error));
    read_fim_markers(model);
    return MW_OK;
}

mw_status mw_gguf_make_vocab(mw_gguf_model *model, const struct gguf_context *header,
                             mw_error *error) {
    size_t count = (size_t)llama_vocab_n_tokens(model->tokens);
    reading r = {.model = model,
                 .header = header,
                 .pieces = calloc(count + 1, sizeof(mw_piece)),
                 .count = count,
                 .error = error};
    mw_status status = make_vocab(&r);
    free(r.pieces);
    free(r.arena.at);
    free(r.names.bytes.at);
    free(r.names.ends.at);
    return status;
}
