#include "chat/templates.h"

#include "engine/llama/gguf_model.h"
#include "text/characters.h"
#include "text/vocab.h"

mw_templates *mw_templates_new(const mw_gguf_model *model) {
    mw_templates *made = malloc(sizeof *made);
    if (made)
        *made = (mw_templates){model, .lock = PTHREAD_MUTEX_INITIALIZER};
    return made;
}

static void release(mw_ready_template *ready) {
    mw_template_free(ready->chat);
#ifdef MW_WITH_XGRAMMAR
    mw_xgrammar_free(ready->xgrammar);
#endif
    mw_vocab_free(ready->vocab);
    if (ready->tokenizer)
        free(ready->tokenizer->markers.at);
    free(ready->tokenizer);
    free(ready->ends.at);
}

void mw_templates_free(mw_templates *templates) {
    if (!templates)
        return;
    release(&templates->usual);
    release(&templates->for_tools);
    pthread_mutex_destroy(&templates->lock);
    free(templates);
}

mw_status mw_template_failed(const mw_gguf_model *model, mw_error cause, mw_error *error) {
    return mw_fail(error, cause.status, "%s failed: %s",
                   model->given_template ? "the given chat template" : "this model's chat template",
                   cause.message);
}

/* ---- The vocabulary of a reply ---- */

static size_t count_in(mw_text text, mw_text part) {
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += mw_starts_with(mw_part(text, at, text.length), part);
    return count;
}

/* What opens the assistant's turn is in the form too, but no reply needs it for that. */
static bool is_in_markup(const mw_form *form, mw_text bytes, mw_text name) {
    for (size_t i = 0; i < form->markers.count; i++)
        if (count_in(form->markers.at[i], name))
            return true;
    return count_in(form->quote, name) || count_in(bytes, name) > count_in(form->start, name);
}

/* Gives the number of control tokens that it has made text. */
static size_t spell_markup(mw_ready_template *ready, const mw_form *form, mw_piece *pieces) {
    char bytes[MW_MOST_FORM_STATES];
    size_t count = 0;
    for (size_t i = 0; i < form->count; i++)
        bytes[i] = form->states[i].byte;
    for (size_t i = 0; i < ready->tokenizer->markers.count; i++) {
        mw_marker *marker = &ready->tokenizer->markers.at[i];
        mw_piece *piece = &pieces[marker->id];
        if (piece->kind != MW_TOKEN_CONTROL || !piece->length ||
            !is_in_markup(form, (mw_text){bytes, form->count},
                          (mw_text){piece->bytes, piece->length}))
            continue;
        piece->kind = MW_TOKEN_TEXT;
        marker->control = false;
        count++;
    }
    return count;
}

static mw_status make_vocab(const mw_gguf_model *model, const mw_form *form, mw_piece *pieces,
                            mw_ready_template *ready) {
    const mw_llama_tokenizer *usual = &model->tokenizer;
    MW_ALLOCATED(ready->tokenizer = malloc(sizeof *usual), &ready->failure);
    *ready->tokenizer = *usual;
    memset(&ready->tokenizer->markers, 0, sizeof usual->markers);
    MW_ALLOCATED(pieces &&
                     MW_APPEND(&ready->tokenizer->markers, usual->markers.at, usual->markers.count),
                 &ready->failure);
    memcpy(pieces, model->vocab->pieces, model->vocab->size * sizeof *pieces);
    if (!spell_markup(ready, form, pieces))
        return MW_OK;
    mw_tokenizer tokenizer = model->vocab->tokenizer;
    tokenizer.pieces = pieces;
    tokenizer.user = ready->tokenizer;
    MW_TRY(mw_vocab_new(&tokenizer, &ready->vocab, &ready->failure));
#ifdef MW_WITH_XGRAMMAR
    MW_ALLOCATED(ready->xgrammar = mw_xgrammar_new(ready->vocab), &ready->failure);
#endif
    return MW_OK;
}

/* ---- A template ---- */

static mw_text name_of(const mw_vocab *vocab, mw_token id) {
    mw_piece name = mw_vocab_piece(vocab, id);
    return name.length ? (mw_text){name.bytes, name.length} : (mw_text){"", 0};
}

static bool list_ends(const mw_vocab *vocab, mw_ready_template *ready) {
    for (mw_token id = 0; (size_t)id < vocab->size; id++)
        if (vocab->pieces[id].kind == MW_TOKEN_END && vocab->pieces[id].length &&
            !MW_PUSH(&ready->ends, name_of(vocab, id)))
            return false;
    return true;
}

/* One that has no form can still lay out a conversation. */
static mw_status make_ready(const mw_gguf_model *model, const char *source,
                            mw_ready_template *ready) {
    MW_TRY(mw_template_new(source, name_of(model->vocab, model->template_bos),
                           name_of(model->vocab, llama_vocab_eos(model->tokens)), &ready->chat,
                           &ready->failure));
    MW_ALLOCATED(list_ends(model->vocab, ready), &ready->failure);
    mw_form *form;
    if (mw_form_new(ready->chat, (mw_form_request){.has_calls = true}, &form, &(mw_error){0}))
        return MW_OK;
    mw_piece *pieces = calloc(model->vocab->size + 1, sizeof *pieces);
    mw_status status = make_vocab(model, form, pieces, ready);
    free(pieces);
    mw_form_free(form);
    return status;
}

mw_status mw_templates_get(mw_templates *templates, bool has_tools, const mw_ready_template **ready,
                           mw_error *error) {
    const mw_gguf_model *model = templates->model;
    const char *for_tools = has_tools && !model->given_template
                                ? llama_model_chat_template(model->model, "tool_use")
                                : NULL;
    const char *source = for_tools ? for_tools : mw_gguf_chat_template(model);
    mw_ready_template *own = for_tools ? &templates->for_tools : &templates->usual;
    if (!source || !*source)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "this model has no chat template; use an instruct model, a plain prompt, or "
                       "--chat-template");
    pthread_mutex_lock(&templates->lock);
    if (!own->chat && own->failure.status == MW_OK)
        own->failure.status = make_ready(model, source, own);
    pthread_mutex_unlock(&templates->lock);
    *ready = own;
    return own->failure.status == MW_OK ? MW_OK : mw_template_failed(model, own->failure, error);
}
