#include "chat/prompt.h"

#include "chat/messages.h"
#include "chat/quoting.h"
#include "engine/llama/gguf_model.h"
#include "text/encode.h"
#include "text/utf8.h"

/* Stands after a prefill, to show where in the template's text that ends. */
#define CURSOR "\xEF\xB7\x90"

typedef struct {
    const mw_gguf_model *model;
    const mw_template *chat;
    json_t *given;
    mw_rendering rendering;
    mw_error *error;
} chatting;

/* ---- The text ---- */

static mw_status render(chatting *c, json_t *variables) {
    mw_error cause;
    if (mw_render_quoted(c->chat, &c->model->tokenizer, variables, &c->rendering, &cause) != MW_OK)
        return mw_template_failed(c->model, cause, c->error);
    const mw_bytes *text = &c->rendering.text;
    if (mw_utf8_valid(text->at, text->count) != text->count)
        return mw_fail(c->error, MW_ERROR_UNSUPPORTED, "the chat template cut a character in two");
    return mw_check_text(text->at, text->count, "the chat template's text", c->error);
}

/* The conversation with the prefill as the assistant's last message; NULL if memory is short. */
static json_t *with_prefill(const chatting *c, mw_text prefill) {
    json_t *variables = json_copy(c->given);
    json_t *messages = json_copy(json_object_get(c->given, "messages"));
    json_t *last = json_pack("{ssss%+}", "role", "assistant", "content", prefill.bytes,
                             prefill.length, CURSOR);
    int failed = json_array_append_new(messages, last);
    failed |= json_object_set_new(variables, "messages", messages);
    failed |= json_object_set_new(variables, "add_generation_prompt", json_false());
    if (failed)
        json_decref(variables);
    return failed ? NULL : variables;
}

/* Cuts the text at the cursor; false if the template left that out. */
static bool cut_at_cursor(mw_bytes *text) {
    const size_t size = sizeof CURSOR - 1;
    for (size_t end = text->count; end >= size; end--)
        if (!memcmp(text->at + end - size, CURSOR, size)) {
            text->count = end - size;
            return true;
        }
    return false;
}

static size_t common_end(const mw_bytes *text, mw_text prefill) {
    size_t count = 0;
    while (count < MW_MIN(text->count, prefill.length) &&
           text->at[text->count - 1 - count] == prefill.bytes[prefill.length - 1 - count])
        count++;
    while (count && mw_is_continuation(text->at[text->count - count]))
        count--;
    return count;
}

/* A template may start an assistant's message otherwise than it asks for a new one, so a prefill is
 * rendered as a message. Its end is then the prefill's own bytes, whatever the template trims. */
static mw_status render_prefill(chatting *c, mw_text *prefill) {
    mw_text whole = {prefill->bytes, mw_utf8_valid(prefill->bytes, prefill->length)};
    json_t *variables = with_prefill(c, whole);
    mw_status status = variables ? render(c, variables) : mw_no_memory(c->error);
    json_decref(variables);
    MW_TRY(status);
    if (!cut_at_cursor(&c->rendering.text))
        return render(c, c->given);
    size_t typed = common_end(&c->rendering.text, whole);
    c->rendering.text.count -= typed;
    *prefill =
        (mw_text){whole.bytes + whole.length - typed, prefill->length - whole.length + typed};
    return MW_OK;
}

/* A reply's vocabulary would read a control token's name as that token, so the prefill joins the
 * quoted text as far as it has any. */
static mw_status quote_names(chatting *c, mw_text *prefill) {
    mw_rendering *r = &c->rendering;
    size_t valid = mw_utf8_valid(prefill->bytes, prefill->length), end = 0;
    for (size_t at = 0, size; at < valid; at++) {
        const mw_marker *marker =
            mw_marker_at(&c->model->tokenizer, prefill->bytes + at, valid - at, true, &size);
        if (marker && marker->control)
            end = at + size;
    }
    r->quoted.count = r->text.count;
    for (size_t at = 0; at < end; at++)
        MW_ALLOCATED(MW_PUSH(&r->text, prefill->bytes[at]) && MW_PUSH(&r->quoted, true), c->error);
    *prefill = (mw_text){prefill->bytes + end, prefill->length - end};
    return MW_OK;
}

/* ---- The prompt ---- */

/* The prefill's first token may take in the spaces before it, or one that the tokenizer adds. */
static bool add_lead(const chatting *c, size_t spaces, mw_text prefill, mw_chat_prompt *prompt) {
    const mw_llama_tokenizer *tokenizer = &c->model->tokenizer;
    const mw_vocab *vocab = c->model->vocab;
    const mw_marker *last = NULL;
    for (size_t i = 0; prompt->ids.count && i < tokenizer->markers.count; i++)
        if (tokenizer->markers.at[i].id == prompt->ids.at[prompt->ids.count - 1])
            last = &tokenizer->markers.at[i];
    if (last && last->strips_right)
        spaces = 0;
    bool spaced = spaces || prefill.bytes[0] == ' ';
    if (last && vocab->adds_space && tokenizer->space != MW_SPACE_FIRST)
        spaces += tokenizer->space == MW_SPACE_BY_LLAMA || !spaced;
    bool stored = true;
    while (spaces--)
        stored = stored && MW_PUSH(&prompt->text, ' ');
    return stored;
}

static mw_status make_prompt(const chatting *c, mw_text prefill, mw_chat_prompt *prompt) {
    const mw_vocab *vocab = c->model->vocab;
    const mw_bytes *text = &c->rendering.text;
    size_t length = text->count;
    while (prefill.length && length && text->at[length - 1] == ' ')
        length--;
    if (!mw_llama_tokenize(&c->model->tokenizer, text->at, length, true, c->rendering.quoted.at,
                           &prompt->ids))
        return mw_fail(c->error, MW_ERROR_CALLBACK, "the tokenizer failed");
    /* The built-in layouts leave BOS to the tokenizer, where a template writes its own. */
    mw_token bos = mw_vocab_bos(vocab);
    if (mw_templates_are_guessed() && mw_vocab_adds_bos(vocab) && prompt->ids.count &&
        prompt->ids.at[0] != bos) {
        MW_ALLOCATED(MW_PUSH(&prompt->ids, bos), c->error);
        memmove(prompt->ids.at + 1, prompt->ids.at, (prompt->ids.count - 1) * sizeof bos);
        prompt->ids.at[0] = bos;
    }
    MW_ALLOCATED((!prefill.length || add_lead(c, text->count - length, prefill, prompt)) &&
                     MW_APPEND(&prompt->text, prefill.bytes, prefill.length) &&
                     MW_APPEND(&prompt->rendered, text->at, text->count) &&
                     MW_APPEND(&prompt->rendered, prefill.bytes, prefill.length),
                 c->error);
    return MW_OK;
}

static mw_status build(chatting *c, mw_text prefill, mw_chat_prompt *prompt) {
    if (!prefill.length) {
        MW_TRY(render(c, c->given));
    } else {
        MW_TRY(render_prefill(c, &prefill));
        MW_TRY(quote_names(c, &prefill));
    }
    return make_prompt(c, prefill, prompt);
}

mw_status mw_chat_prompt_build(mw_templates *templates, const json_t *variables, mw_text prefill,
                               mw_chat_prompt *prompt, mw_error *error) {
    prompt->variables = json_deep_copy(variables);
    MW_ALLOCATED(prompt->variables && MW_APPEND(&prompt->prefill, prefill.bytes, prefill.length),
                 error);
    MW_TRY(mw_complete_messages(prompt->variables, error));
    bool has_tools = json_array_size(json_object_get(variables, "tools")) > 0;
    MW_TRY(mw_templates_get(templates, has_tools, &prompt->template, error));
    chatting c = {templates->model, prompt->template->chat, prompt->variables, .error = error};
    mw_status status = build(&c, prefill, prompt);
    mw_rendering_release(&c.rendering);
    return status;
}

void mw_chat_prompt_release(mw_chat_prompt *prompt) {
    json_decref(prompt->variables);
    free(prompt->prefill.at);
    free(prompt->rendered.at);
    free(prompt->ids.at);
    free(prompt->text.at);
}
