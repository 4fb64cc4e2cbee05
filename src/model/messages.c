/* The library's way into a chat. */
#include "model/model.h"

const char *mw_model_chat_template(const mw_model *model) {
    return mw_gguf_chat_template(&model->gguf);
}

mw_status mw_chat_lay_out(const mw_model *model, json_t *variables, mw_text prefill,
                          mw_chat_prompt *prompt, mw_error *error) {
    return mw_chat_prompt_build(model->templates, variables, prefill, prompt, error);
}

static mw_status add_messages(json_t *variables, const mw_message *messages, size_t count,
                              mw_error *error) {
    if (!json_is_object(variables))
        return mw_fail(error, MW_ERROR_ARGUMENT, "a template's variables must be a JSON object");
    json_t *list = json_array();
    MW_ALLOCATED(json_object_set_new(variables, "messages", list) == 0, error);
    for (size_t i = 0; i < count; i++) {
        json_t *message = json_object();
        json_object_set_new(message, "role", json_string_nocheck(messages[i].role));
        json_object_set_new(message, "content", json_string_nocheck(messages[i].content));
        MW_ALLOCATED(json_array_append_new(list, message) == 0, error);
    }
    return MW_OK;
}

/* Takes the variables, and the status of making them. */
static mw_status chat_ids(const mw_model *model, json_t *variables, mw_status status,
                          mw_token **ids, size_t *id_count, mw_error *error) {
    mw_chat_prompt prompt = {0};
    if (status == MW_OK)
        status = mw_chat_lay_out(model, variables, (mw_text){0}, &prompt, error);
    mw_hand_over(status, &prompt.ids, ids, id_count);
    prompt.ids.at = NULL;
    mw_chat_prompt_release(&prompt);
    json_decref(variables);
    return status;
}

mw_status mw_parse_chat(const char *chat, json_t **parsed, mw_error *error) {
    json_error_t cause;
    *parsed = json_loads(chat, JSON_ALLOW_NUL, &cause);
    if (json_is_object(*parsed))
        return MW_OK;
    return mw_fail(error, MW_ERROR_ARGUMENT, "a chat must be a JSON object: %s",
                   *parsed ? "it is an array" : cause.text);
}

mw_status mw_model_chat_json(const mw_model *model, const char *chat, mw_token **ids,
                             size_t *id_count, mw_error *error) {
    json_t *parsed;
    mw_status status = mw_parse_chat(chat, &parsed, error);
    return chat_ids(model, parsed, status, ids, id_count, error);
}

mw_status mw_model_chat_with(const mw_model *model, const mw_message *messages, size_t count,
                             const char *variables, mw_token **ids, size_t *id_count,
                             mw_error *error) {
    json_t *parsed = json_loads(variables ? variables : "{}", 0, NULL);
    return chat_ids(model, parsed, add_messages(parsed, messages, count, error), ids, id_count,
                    error);
}

mw_status mw_model_chat(const mw_model *model, const mw_message *messages, size_t count,
                        mw_token **ids, size_t *id_count, mw_error *error) {
    return mw_model_chat_with(model, messages, count, NULL, ids, id_count, error);
}
