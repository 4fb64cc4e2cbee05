/* The public face of filling in the middle. */
#include "model/model.h"

#include "project/sharing.h"
#include "text/encode.h"
#include "text/fim.h"

bool mw_model_has_fim(const mw_model *model) {
    return mw_has_fim(model->gguf.vocab);
}

static mw_status check_part(mw_text *text, mw_error *error) {
    MW_TRY(mw_check_text(text->bytes, text->length, "a part of the prompt", error));
    text->bytes = text->bytes ? text->bytes : "";
    return MW_OK;
}

mw_status mw_fim_ids(const mw_model *model, const mw_fim *given, bool as_served, mw_tokens *ids,
                     mw_error *error) {
    mw_fim fim;
    if (!mw_model_has_fim(model))
        return mw_fail(
            error, MW_ERROR_UNSUPPORTED,
            "suffix needs a model with fill-in-the-middle tokens, and this one has none");
    MW_TRY(mw_read_sized(&fim, sizeof fim, given, "mw_fim", error));
    MW_TRY(check_part(&fim.prefix, error));
    MW_TRY(check_part(&fim.typed, error));
    MW_TRY(check_part(&fim.suffix, error));
    MW_TRY(mw_check_snippets(fim.snippets, fim.snippet_count, error));
    size_t context = mw_session_context(model->session);
    mw_shared_snippets shared = {0};
    bool has_room = mw_share_snippets(NULL, (mw_text){0}, fim.snippets, fim.snippet_count, &shared);
    /* An eighth of the context stays free for the typed line and the answer. */
    mw_fim_parts parts = {.prefix = fim.prefix,
                          .typed = fim.typed,
                          .suffix = fim.suffix,
                          .snippets = shared.all.at,
                          .snippet_count = shared.all.count,
                          .snippet_tokens = context - context / 8 - 4 * mw_file_quarter(context),
                          .prefix_lines = SIZE_MAX,
                          .prefix_tokens = SIZE_MAX,
                          .as_served = as_served || fim.typed.length,
                          .context = context};
    mw_status status =
        has_room ? mw_fim_lay_out(model->gguf.vocab, (mw_documents){0}, &parts, ids, error)
                 : mw_no_memory(error);
    mw_shared_snippets_release(&shared);
    return status;
}

mw_status mw_model_fim(const mw_model *model, const mw_fim *fim, mw_token **ids, size_t *id_count,
                       mw_error *error) {
    mw_tokens laid = {0};
    mw_status status = mw_fim_ids(model, fim, false, &laid, error);
    return mw_hand_over(status, &laid, ids, id_count);
}
