/* Without the chat library, libllama picks the one of its built-in layouts that the template looks
 * like. Nothing is then known of a reply's form. */
#include "chat/template.h"

#include "base/base.h"
#include "engine/llama/nothrow.h"

struct mw_template {
    const char *source; /* the model's, which outlives it */
};

mw_status mw_template_new(const char *source, mw_text bos, mw_text eos, mw_template **made,
                          mw_error *error) {
    (void)bos, (void)eos;
    MW_ALLOCATED(*made = malloc(sizeof **made), error);
    (*made)->source = source;
    return MW_OK;
}

void mw_template_free(mw_template *chat) {
    free(chat);
}

bool mw_templates_are_guessed(void) {
    return true;
}

bool mw_template_thinks(const mw_template *chat) {
    (void)chat;
    return false;
}

mw_reply_start mw_template_start(const mw_template *chat, mw_text prefill) {
    (void)chat;
    return prefill.length ? MW_IN_CONTENT : MW_AT_REPLY;
}

static mw_status lay_out(const char *source, const struct llama_chat_message *messages,
                         size_t count, bool generates, mw_bytes *text, mw_error *error) {
    int32_t length = mw_nothrow_chat(source, messages, count, generates, NULL, 0);
    if (length < 0)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "this build has no Jinja engine, and llama.cpp does not know the layout");
    MW_ALLOCATED(MW_RESERVE(text, (size_t)length + 1) &&
                     mw_nothrow_chat(source, messages, count, generates, text->at, length) ==
                         length,
                 error);
    text->count = (size_t)length;
    return MW_OK;
}

mw_status mw_template_render(const mw_template *chat, json_t *variables, mw_render_sink sink,
                             void *user, mw_error *error) {
    const json_t *list = json_object_get(variables, "messages");
    bool generates = !json_is_false(json_object_get(variables, "add_generation_prompt"));
    size_t count = json_array_size(list);
    struct llama_chat_message *messages = calloc(count + 1, sizeof *messages);
    mw_bytes text = {0};
    MW_ALLOCATED(messages, error);
    for (size_t i = 0; i < count; i++) {
        const json_t *message = json_array_get(list, i);
        const char *role = json_string_value(json_object_get(message, "role"));
        messages[i].role = strcmp(role, "developer") != 0 ? role : "system";
        messages[i].content = json_string_value(json_object_get(message, "content"));
    }
    mw_status status = lay_out(chat->source, messages, count, generates, &text, error);
    if (status == MW_OK && !sink(user, text.at, text.count, false))
        status = mw_no_memory(error);
    free(messages);
    free(text.at);
    return status;
}

mw_status mw_form_new(const mw_template *chat, mw_form_request request, mw_form **made,
                      mw_error *error) {
    (void)chat, (void)request, (void)made;
    return mw_fail(error, MW_ERROR_UNSUPPORTED,
                   "this build lacks llama.cpp's chat library, which only its source has");
}

void mw_form_free(mw_form *form) {
    (void)form;
}

size_t mw_form_parse(const mw_form *form, mw_text text, size_t from, mw_span *spans, size_t room) {
    (void)form, (void)text, (void)from, (void)spans, (void)room;
    return MW_UNPARSED;
}
