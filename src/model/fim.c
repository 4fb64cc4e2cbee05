/* Fill-in-the-middle prompts, laid out as llama-server does, so that models see what they would
 * there. */
#include "model/model.h"

#include "text/encode.h"

enum {
    MAX_SNIPPETS = 1024
};

typedef struct {
    const mw_vocab *vocab;
    const struct llama_vocab *markers;
    mw_tokens ids;
    mw_error *error;
} laying;

bool mw_model_has_fim(const mw_model *model) {
    const struct llama_vocab *markers = model->gguf.tokens;
    return llama_vocab_fim_pre(markers) >= 0 && llama_vocab_fim_suf(markers) >= 0 &&
           llama_vocab_fim_mid(markers) >= 0;
}

static mw_status add_marker(laying *l, mw_token marker) {
    MW_ALLOCATED(MW_PUSH(&l->ids, marker), l->error);
    return MW_OK;
}

static mw_status add_text(laying *l, mw_text text, unsigned flags) {
    MW_TRY(mw_check_text(text.bytes, text.length, "a part of the prompt", l->error));
    return mw_encode(l->vocab, text.bytes, text.length, flags, &l->ids, l->error);
}

static mw_status add_heading(laying *l, mw_token marker, mw_text name) {
    MW_TRY(add_marker(l, marker));
    mw_bytes line = {0};
    mw_status status = MW_APPEND(&line, name.bytes, name.length) && MW_PUSH(&line, '\n')
                           ? add_text(l, (mw_text){line.at, line.count}, MW_CONTINUING)
                           : mw_no_memory(l->error);
    free(line.at);
    return status;
}

static void keep_last(laying *l, size_t start, size_t count) {
    if (l->ids.count - start <= count)
        return;
    memmove(l->ids.at + start, l->ids.at + l->ids.count - count, count * sizeof(mw_token));
    l->ids.count = start + count;
}

#define LITERAL(text) ((mw_text){text, sizeof(text) - 1})

static mw_status add_snippets(laying *l, const mw_fim *fim) {
    mw_token repository = llama_vocab_fim_rep(l->markers),
             separator = llama_vocab_fim_sep(l->markers);
    if (fim->snippet_count > MAX_SNIPPETS)
        return mw_fail(l->error, MW_ERROR_LIMIT, "there may be at most %d snippets", MAX_SNIPPETS);
    if (repository >= 0)
        MW_TRY(add_heading(l, repository, LITERAL("myproject")));
    for (size_t i = 0; i < fim->snippet_count; i++) {
        mw_text name = fim->snippets[i].filename;
        MW_TRY(separator >= 0 ? add_heading(l, separator, name.bytes ? name : LITERAL("tmp"))
                              : add_text(l, LITERAL("\n\n--- snippet ---\n\n"), MW_CONTINUING));
        MW_TRY(add_text(l, fim->snippets[i].text, MW_CONTINUING));
    }
    return separator >= 0 ? add_heading(l, separator, LITERAL("filename")) : MW_OK;
}

static mw_status lay_out(laying *l, const mw_fim *fim, size_t context) {
    /* The file gets 2,048 tokens, three quarters of them before the cursor. An eighth of the
     * context stays free for the typed line and the answer. */
    size_t quarter = MW_MIN(2048, context / 2) / 4;
    MW_TRY(add_snippets(l, fim));
    keep_last(l, 0, context - context / 8 - 4 * quarter);
    if (mw_vocab_adds_bos(l->vocab))
        MW_TRY(add_marker(l, mw_vocab_bos(l->vocab)));
    MW_TRY(add_marker(l, llama_vocab_fim_pre(l->markers)));
    size_t start = l->ids.count;
    MW_TRY(add_text(l, fim->prefix, 0));
    keep_last(l, start, 3 * quarter);
    start = l->ids.count;
    MW_TRY(add_text(l, fim->typed, MW_CONTINUING));
    size_t room = quarter - MW_MIN(quarter, l->ids.count - start + 2);
    MW_TRY(add_marker(l, llama_vocab_fim_suf(l->markers)));
    start = l->ids.count;
    MW_TRY(add_text(l, fim->suffix, MW_CONTINUING));
    l->ids.count = MW_MIN(l->ids.count, start + room);
    return add_marker(l, llama_vocab_fim_mid(l->markers));
}

mw_status mw_model_fim(const mw_model *model, const mw_fim *fim, mw_token **ids, size_t *id_count,
                       mw_error *error) {
    laying l = {.vocab = model->gguf.vocab, .markers = model->gguf.tokens, .error = error};
    mw_fim checked;
    mw_status status =
        mw_model_has_fim(model)
            ? mw_read_sized(&checked, sizeof checked, fim, "mw_fim", error)
            : mw_fail(error, MW_ERROR_UNSUPPORTED,
                      "suffix needs a model with fill-in-the-middle tokens, and this one has none");
    if (status == MW_OK)
        status = lay_out(&l, &checked, mw_session_context(model->session));
    return mw_hand_over(status, &l.ids, ids, id_count);
}
