/* JSON fields to a prompt: plain, a chat, or the middle of a file. */
#include "api.h"

typedef struct {
    const mw_model *model;
    const json_t *fields;
    api_call *call;
    MW_ARRAY(mw_message) messages;
    MW_ARRAY(mw_snippet) snippets;
    mw_bytes suffix;
    mw_error *error;
} reading;

static mw_status adopt_ids(reading *r, mw_token *ids, size_t count) {
    bool stored = MW_APPEND(&r->call->ids, ids, count);
    mw_free(ids);
    MW_ALLOCATED(stored, r->error);
    return MW_OK;
}

static mw_status add_message(reading *r, const char *role, mw_text content) {
    if (!content.bytes || strlen(content.bytes) != content.length)
        return api_wrong_type(
            "messages", "objects with a role, and a content of text without zero bytes", r->error);
    MW_ALLOCATED(MW_PUSH(&r->messages, ((mw_message){role, content.bytes})), r->error);
    return MW_OK;
}

/* A last message from the assistant is a prefill. */
static mw_status read_messages(reading *r, const json_t *messages, mw_text *prefill) {
    if (!json_is_array(messages))
        return api_wrong_type("messages", "an array", r->error);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        mw_text role = {0}, content = {0};
        MW_TRY(api_get_text(json_array_get(messages, i), "role", &role, r->error));
        MW_TRY(api_get_text(json_array_get(messages, i), "content", &content, r->error));
        bool last = i + 1 == json_array_size(messages) && i > 0;
        if (last && role.bytes && !strcmp(role.bytes, "assistant") && !prefill->bytes)
            *prefill = content;
        else
            MW_TRY(add_message(r, role.bytes, content));
    }
    return MW_OK;
}

static mw_status wrap_in_chat(reading *r) {
    mw_bytes *text = &r->call->text;
    mw_text system = {0}, prefill = {0};
    MW_TRY(api_get_text(r->fields, "system", &system, r->error));
    MW_TRY(api_get_text(r->fields, "prefill", &prefill, r->error));
    if (system.bytes)
        MW_TRY(add_message(r, "system", system));
    MW_ALLOCATED(MW_PUSH(text, '\0'), r->error);
    const json_t *messages = api_get(r->fields, "messages");
    MW_TRY(messages ? read_messages(r, messages, &prefill)
                    : add_message(r, "user", (mw_text){text->at, text->count - 1}));
    mw_token *ids;
    size_t count;
    MW_TRY(mw_model_chat(r->model, r->messages.at, r->messages.count, &ids, &count, r->error));
    MW_TRY(adopt_ids(r, ids, count));
    text->count = 0;
    MW_ALLOCATED(MW_APPEND(text, prefill.bytes, prefill.length), r->error);
    return MW_OK;
}

static mw_status read_snippets(reading *r) {
    const json_t *extra = api_get(r->fields, "input_extra");
    if (extra && !json_is_array(extra))
        return api_wrong_type("input_extra", "an array", r->error);
    for (size_t i = 0; i < json_array_size(extra); i++) {
        mw_snippet snippet = {0};
        MW_TRY(api_get_text(json_array_get(extra, i), "filename", &snippet.filename, r->error));
        MW_TRY(api_get_text(json_array_get(extra, i), "text", &snippet.text, r->error));
        if (!snippet.text.bytes)
            return api_wrong_type("input_extra", "an array of objects with a text", r->error);
        MW_ALLOCATED(MW_PUSH(&r->snippets, snippet), r->error);
    }
    return MW_OK;
}

/* The typed part is the prompt's last line, unless `typed_bytes` says otherwise. */
static mw_status count_typed(const reading *r, size_t *typed) {
    const mw_bytes *text = &r->call->text;
    const int64_t longest = 1024;
    int64_t count = 0;
    while ((size_t)count < text->count && text->at[text->count - 1 - (size_t)count] != '\n')
        count++;
    MW_TRY(api_get_whole(r->fields, "typed_bytes", 0, (double)text->count, &count, r->error));
    /* Of a very long line only the end is moved, from a place that seldom changes. */
    *typed = (size_t)(count > longest ? longest / 2 + count % (longest / 2) : count);
    while (*typed < (size_t)count && (text->at[text->count - *typed] & 0xC0) == 0x80)
        ++*typed;
    return MW_OK;
}

static mw_status place_in_middle(reading *r) {
    mw_bytes *text = &r->call->text;
    mw_text placement = {"middle", 6};
    size_t typed;
    MW_TRY(api_get_text(r->fields, "fim_placement", &placement, r->error));
    bool in_prefix = !strcmp(placement.bytes, "prefix");
    if (!in_prefix && strcmp(placement.bytes, "middle") != 0)
        return api_wrong_type("fim_placement", "middle or prefix", r->error);
    MW_TRY(count_typed(r, &typed));
    MW_TRY(read_snippets(r));
    const char *line = text->at + text->count - typed;
    mw_fim fim = {sizeof fim,
                  {text->at, text->count - typed},
                  {r->suffix.at, r->suffix.count},
                  {line, in_prefix ? typed : 0},
                  r->snippets.at,
                  r->snippets.count};
    mw_token *ids;
    size_t count;
    MW_TRY(mw_model_fim(r->model, &fim, &ids, &count, r->error));
    text->count = in_prefix ? 0 : typed;
    memmove(text->at, line, text->count);
    return adopt_ids(r, ids, count);
}

static mw_status read_prompt(reading *r) {
    const json_t *prompt = api_get(r->fields, "prompt");
    const json_t *ids = json_is_array(prompt) ? prompt : api_get(r->fields, "prompt_ids");
    bool has_text = false, has_suffix, chat = api_get(r->fields, "messages");
    MW_ALLOCATED(MW_RESERVE(&r->call->text, 1), r->error);
    MW_TRY(api_read_ids(ids, "prompt", &r->call->ids, r->error));
    if (!json_is_array(prompt))
        MW_TRY(api_get_bytes(r->fields, "prompt", &r->call->text, &has_text, r->error));
    if (!has_text && !ids && !chat)
        return mw_fail(r->error, MW_ERROR_ARGUMENT, "prompt is missing");
    MW_TRY(api_get_bytes(r->fields, "suffix", &r->suffix, &has_suffix, r->error));
    if (!chat)
        MW_TRY(api_get_bool(r->fields, "chat", &chat, r->error));
    if (!chat && (api_get(r->fields, "prefill") || api_get(r->fields, "system")))
        return mw_fail(r->error, MW_ERROR_ARGUMENT, "prefill and system need chat");
    if (chat + has_suffix + (ids != NULL) > 1)
        return mw_fail(r->error, MW_ERROR_ARGUMENT,
                       "suffix, chat and a prompt of token ids exclude each other");
    return chat ? wrap_in_chat(r) : has_suffix ? place_in_middle(r) : MW_OK;
}

/* With no text to score, the prompt itself is scored, however long it is. */
static mw_status read_continuation(reading *r) {
    api_call *call = r->call;
    bool present;
    MW_TRY(api_get_bytes(r->fields, "text", &call->continuation, &present, r->error));
    if (present)
        return MW_OK;
    mw_bytes empty = call->continuation;
    call->continuation = call->text;
    call->text = empty;
    return api_get(r->fields, "truncate")
               ? MW_OK
               : mw_settings_set(call->settings, "truncate", 1, r->error);
}

static mw_status read_call(reading *r) {
    api_call *call = r->call;
    int64_t samples = 1;
    bool tokens = false;
    MW_ALLOCATED(call->settings, r->error);
    mw_settings_set_seed(call->settings, mw_random_seed());
    MW_TRY(
        mw_settings_set(call->settings, "temperature", api_implies_sampling(r->fields), r->error));
    MW_TRY(api_read_settings(r->fields, mw_model_vocab(r->model), call->settings, r->error));
    MW_TRY(api_get_whole(r->fields, "n", 1, API_MAX_SAMPLES, &samples, r->error));
    call->samples = call->question == MW_COMPLETE ? (size_t)samples : 1;
    MW_TRY(read_prompt(r));
    if (call->question == MW_SCORE)
        return read_continuation(r);
    if (call->question != MW_NEXT_BYTE)
        return MW_OK;
    MW_TRY(api_get_bool(r->fields, "next_tokens", &tokens, r->error));
    if (tokens || api_get(r->fields, "path"))
        call->question = MW_NEXT_TOKEN;
    return api_read_ids(api_get(r->fields, "path"), "path", &call->path, r->error);
}

mw_status api_read_call(const mw_model *model, mw_question question, const json_t *fields,
                        api_call *call, mw_error *error) {
    *call = (api_call){.question = question, .settings = mw_settings_new()};
    reading r = {.model = model, .fields = fields, .call = call, .error = error};
    mw_status status = read_call(&r);
    free(r.messages.at);
    free(r.snippets.at);
    free(r.suffix.at);
    return status;
}

void api_call_release(api_call *call) {
    mw_settings_free(call->settings);
    free(call->ids.at);
    free(call->path.at);
    free(call->text.at);
    free(call->continuation.at);
    memset(call, 0, sizeof *call);
}

mw_request api_request(const api_call *call, size_t sample) {
    return (mw_request){.size = sizeof(mw_request),
                        .question = call->question,
                        .text = call->text.at,
                        .text_length = call->text.count,
                        .ids = call->ids.at,
                        .id_count = call->ids.count,
                        .settings = call->settings,
                        .sample = sample,
                        .continuation = call->continuation.at,
                        .continuation_length = call->continuation.count,
                        .path = call->path.at,
                        .path_length = call->path.count};
}
