/* Without Jinja, libllama picks the one of its built-in layouts that the template looks like. */
#include "chat/render.h"

#include "base/base.h"
#include "engine/llama/nothrow.h"

bool mw_render_guesses(void) {
    return true;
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

mw_status mw_render_template(const char *source, json_t *own, json_t *given, mw_render_sink sink,
                             void *user, mw_error *error) {
    const json_t *list = json_object_get(given, "messages");
    bool generates = !json_is_false(json_object_get(given, "add_generation_prompt"));
    size_t count = json_array_size(list);
    struct llama_chat_message *messages = calloc(count + 1, sizeof *messages);
    mw_bytes text = {0};
    (void)own;
    MW_ALLOCATED(messages, error);
    for (size_t i = 0; i < count; i++) {
        messages[i].role = json_string_value(json_object_get(json_array_get(list, i), "role"));
        messages[i].content =
            json_string_value(json_object_get(json_array_get(list, i), "content"));
    }
    mw_status status = lay_out(source, messages, count, generates, &text, error);
    if (status == MW_OK && !sink(user, text.at, text.count, false))
        status = mw_no_memory(error);
    free(messages);
    free(text.at);
    return status;
}
