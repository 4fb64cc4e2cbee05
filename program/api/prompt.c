/* JSON fields to a prompt: plain, a chat, or the middle of a file. */
#include "api.h"

#include "chat/messages.h"
#include "project/project.h"
#include "text/encode.h"
#include "text/window.h"

const char API_PROMPT_FIELDS[] =
    "prompt prompt_base64 prompt_ids messages chat system prefill chat_template_kwargs suffix "
    "suffix_base64 input_extra typed_bytes tools tool_choice parallel_tool_calls reasoning_format";

typedef struct {
    const mw_model *model;
    const json_t *fields;
    api_call *call;
    json_t *variables; /* of the chat template */
    mw_error *error;
} reading;

/* ---- Chat ---- */

static mw_status add_message(reading *r, json_t *messages, const char *role, mw_text content) {
    json_t *message = json_pack("{ss}", "role", role);
    api_set(message, "content", json_stringn_nocheck(content.bytes, content.length));
    MW_ALLOCATED(json_array_append_new(messages, message) == 0, r->error);
    return MW_OK;
}

/* A last message from the assistant is a prefill. */
static mw_status add_messages(reading *r, json_t *messages, json_t *given, mw_text *prefill) {
    if (!json_is_array(given))
        return api_wrong_type("messages", "an array", r->error);
    MW_ALLOCATED(json_array_extend(messages, given) == 0, r->error);
    size_t count = json_array_size(given);
    json_t *last = json_array_get(given, count - 1);
    const char *role = json_string_value(api_get(last, "role"));
    if (count < 2 || prefill->bytes || !role || strcmp(role, "assistant") != 0 ||
        json_array_size(api_get(last, "tool_calls")))
        return MW_OK;
    if (json_string_length(api_get(last, "reasoning_content")))
        api_add_note(&r->call->notes, "the last message is a prefill, so its reasoning_content "
                                      "was left out");
    MW_TRY(mw_join_content(last, r->error));
    MW_TRY(api_get_text(last, "content", prefill, r->error));
    json_array_remove(messages, json_array_size(messages) - 1);
    json_object_del(r->variables, "add_generation_prompt"); /* the turn opens, even if empty */
    return MW_OK;
}

static mw_status read_variables(reading *r) {
    json_t *value, *given = api_get(r->fields, "chat_template_kwargs");
    const char *name, *source = mw_model_chat_template(r->model);
    if (given && (!json_is_object(given) || json_object_get(given, "messages")))
        return api_wrong_type("chat_template_kwargs", "an object, without messages", r->error);
    r->variables = given ? json_copy(given) : json_object();
    MW_ALLOCATED(r->variables, r->error);
    if (json_array_size(api_get(r->fields, "tools")))
        json_object_set(r->variables, "tools", api_get(r->fields, "tools"));
    json_object_foreach (r->variables, name, value) {
        if (source && !strstr(source, name) && json_array_size(r->call->notes) < 16)
            api_add_note(&r->call->notes, "the chat template makes no use of '%.40s'", name);
    }
    MW_ALLOCATED(json_object_set_new(r->variables, "messages", json_array()) == 0, r->error);
    return MW_OK;
}

static void note_unwritten_calls(reading *r, const json_t *messages) {
    const char *source = mw_model_chat_template(r->model);
    bool has_calls = false;
    for (size_t i = 0; i < json_array_size(messages); i++)
        has_calls |= json_array_size(api_get(json_array_get(messages, i), "tool_calls")) > 0;
    if (has_calls && source && !strstr(source, "tool_calls"))
        api_add_note(&r->call->notes, "the chat template makes no use of 'tool_calls'");
}

static mw_status wrap_in_chat(reading *r) {
    api_call *call = r->call;
    mw_text system = {0}, prefill = {0};
    MW_TRY(api_get_text(r->fields, "system", &system, r->error));
    MW_TRY(api_get_text(r->fields, "prefill", &prefill, r->error));
    MW_TRY(read_variables(r));
    json_t *messages = json_object_get(r->variables, "messages");
    if (system.bytes)
        MW_TRY(add_message(r, messages, "system", system));
    if (api_get(r->fields, "messages"))
        MW_TRY(add_messages(r, messages, api_get(r->fields, "messages"), &prefill));
    else
        MW_TRY(add_message(r, messages, "user", (mw_text){call->text.at, call->text.count}));
    MW_ALLOCATED(call->chat = calloc(1, sizeof *call->chat), r->error);
    mw_chat_prompt *prompt = &call->chat->prompt;
    MW_TRY(mw_chat_lay_out(r->model, r->variables, prefill, prompt, r->error));
    note_unwritten_calls(r, messages);
    if (mw_templates_are_guessed())
        api_add_note(&call->notes, "this build has no Jinja engine, so the chat's layout is a "
                                   "guess, which may differ from the model's template");
    call->text.count = 0;
    MW_ALLOCATED(MW_APPEND(&call->ids, prompt->ids.at, prompt->ids.count) &&
                     MW_APPEND(&call->text, prompt->text.at, prompt->text.count),
                 r->error);
    return MW_OK;
}

/* ---- The middle of a file ---- */

static mw_status read_snippets(reading *r) {
    const json_t *extra = r->call->extra = json_incref(api_get(r->fields, "input_extra"));
    if (extra && !json_is_array(extra))
        return api_wrong_type("input_extra", "an array", r->error);
    for (size_t i = 0; i < json_array_size(extra); i++) {
        mw_snippet snippet = {0};
        MW_TRY(api_get_text(json_array_get(extra, i), "filename", &snippet.filename, r->error));
        MW_TRY(api_get_text(json_array_get(extra, i), "text", &snippet.text, r->error));
        if (!snippet.text.bytes)
            return api_wrong_type("input_extra", "an array of objects with a text", r->error);
        MW_ALLOCATED(MW_PUSH(&r->call->snippets, snippet), r->error);
    }
    return MW_OK;
}

/* For a question that takes snippets itself, the core does this. */
static void drop_private_snippets(api_call *call) {
    size_t kept = 0;
    for (size_t i = 0; i < call->snippets.count; i++)
        if (mw_may_share(call->project ? &call->project->origin : NULL, call->snippets.at[i]))
            call->snippets.at[kept++] = call->snippets.at[i];
    if (kept < call->snippets.count)
        api_add_note(&call->notes, "%s", api_note(MW_NOTE_SNIPPET_DROPPED, 0));
    call->snippets.count = kept;
}

/* The typed part is the prompt's last line, unless `typed_bytes` says otherwise. */
static mw_status count_typed(const reading *r, size_t *typed) {
    const mw_bytes *text = &r->call->text;
    const size_t longest = 1024;
    int64_t count = 0;
    while ((size_t)count < text->count && text->at[text->count - 1 - (size_t)count] != '\n')
        count++;
    MW_TRY(api_get_whole(r->fields, "typed_bytes", 0, (double)text->count, &count, r->error));
    mw_text line = {text->at + text->count - count, (size_t)count};
    *typed = mw_steady_line_part(line, longest); /* of a very long line, only the end is moved */
    return MW_OK;
}

static mw_status lay_out_middle(reading *r) {
    mw_bytes *text = &r->call->text;
    bool in_prefix = r->call->settings->fim_placement == MW_FIM_AS_SERVED;
    size_t typed;
    MW_TRY(count_typed(r, &typed));
    MW_TRY(read_snippets(r));
    drop_private_snippets(r->call);
    const char *line = text->at + text->count - typed;
    mw_fim fim = {.size = sizeof fim,
                  .prefix = {text->at, text->count - typed},
                  .suffix = {r->call->suffix.at, r->call->suffix.count},
                  .typed = {line, in_prefix ? typed : 0},
                  .snippets = r->call->snippets.at,
                  .snippet_count = r->call->snippets.count};
    MW_TRY(mw_fim_ids(r->model, &fim, in_prefix, &r->call->ids, r->error));
    text->count = in_prefix ? 0 : typed;
    memmove(text->at, line, text->count);
    return MW_OK;
}

/* ---- Any prompt ---- */

/* Text before an id can no longer be conditioned on, and becomes ids too. */
static mw_status settle_text(reading *r) {
    api_call *call = r->call;
    const mw_vocab *vocab = mw_model_vocab(r->model);
    if (!call->text.count)
        return MW_OK;
    unsigned flags = (call->settings->parse_special ? MW_PARSE_SPECIAL : 0) |
                     (call->ids.count ? MW_CONTINUING : 0);
    if (!call->ids.count && call->settings->bos < 0 && mw_vocab_adds_bos(vocab))
        call->settings->bos = 1;
    MW_TRY(mw_encode(vocab, call->text.at, call->text.count, flags, &call->ids, r->error));
    call->text.count = 0;
    return MW_OK;
}

/* Ids, which llama-server lets strings be mixed with. */
static mw_status read_parts(reading *r, const json_t *parts) {
    api_call *call = r->call;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        mw_token id;
        if (json_is_string(part)) {
            MW_ALLOCATED(MW_APPEND(&call->text, json_string_value(part), json_string_length(part)),
                         r->error);
            continue;
        }
        MW_TRY(api_read_id(part, "prompt", &id, r->error));
        MW_TRY(settle_text(r));
        MW_ALLOCATED(MW_PUSH(&call->ids, id), r->error);
    }
    if (json_array_size(parts) && !call->ids.count)
        return api_wrong_type("prompt", "a string, or made of token ids", r->error);
    return MW_OK;
}

static mw_status check_parts_agree(const reading *r, bool chat, bool has_suffix, bool has_ids) {
    if (!chat && (api_get(r->fields, "prefill") || api_get(r->fields, "system")))
        return mw_fail(r->error, MW_ERROR_ARGUMENT, "prefill and system need chat");
    if (chat + has_suffix + has_ids > 1)
        return mw_fail(r->error, MW_ERROR_ARGUMENT,
                       "suffix, chat and a prompt of token ids exclude each other");
    if (!chat && json_object_size(api_get(r->fields, "chat_template_kwargs")))
        api_add_note(&r->call->notes, "chat_template_kwargs was ignored, as this is not a chat");
    return MW_OK;
}

static mw_status read_prompt(reading *r) {
    const json_t *prompt = api_get(r->fields, "prompt"), *ids = api_get(r->fields, "prompt_ids");
    bool has_text = false, has_suffix, chat = api_get(r->fields, "messages");
    bool has_ids = ids || json_is_array(prompt);
    MW_ALLOCATED(MW_RESERVE(&r->call->text, 1), r->error);
    if (json_is_array(prompt)) {
        MW_TRY(read_parts(r, prompt));
    } else {
        MW_TRY(api_read_ids(ids, "prompt", &r->call->ids, r->error));
        MW_TRY(api_get_bytes(r->fields, "prompt", &r->call->text, &has_text, r->error));
    }
    if (!has_text && !has_ids && !chat)
        return mw_fail(r->error, MW_ERROR_ARGUMENT, "prompt is missing");
    MW_TRY(api_get_bytes(r->fields, "suffix", &r->call->suffix, &has_suffix, r->error));
    if (!chat)
        MW_TRY(api_get_bool(r->fields, "chat", &chat, r->error));
    MW_TRY(check_parts_agree(r, chat, has_suffix, has_ids));
    if (chat)
        return wrap_in_chat(r);
    if (mw_question_type_of(r->call->question)->takes_suffix)
        return read_snippets(r);
    bool is_off = r->call->settings->fim_placement == MW_FIM_OFF;
    bool has_fim = mw_model_has_fim(r->model) && !is_off;
    if (has_suffix && is_off)
        api_add_note(&r->call->notes, "fim_placement is off, so the suffix was left out");
    else if (has_suffix && !has_fim)
        api_add_note(&r->call->notes, "this model has no fill-in-the-middle tokens, so the suffix "
                                      "was left out; inline and serve --editor make use of it");
    mw_status status = has_suffix && has_fim ? lay_out_middle(r) : MW_OK;
    r->call->suffix.count = r->call->snippets.count = 0;
    return status;
}

mw_status api_read_prompt(const mw_model *model, const json_t *fields, api_call *call,
                          mw_error *error) {
    reading r = {.model = model, .fields = fields, .call = call, .error = error};
    mw_status status = read_prompt(&r);
    json_decref(r.variables);
    return status;
}
