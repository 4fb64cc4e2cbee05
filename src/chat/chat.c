#include "chat/chat.h"

static mw_status read_reasoning_format(mw_chat *chat, mw_error *error) {
    const json_t *given = json_object_get(chat->fields, "reasoning_format");
    const char *format = given && !json_is_null(given) ? json_string_value(given) : "auto";
    if (!format || !mw_is_listed("auto deepseek none", format))
        return mw_fail(error, MW_ERROR_ARGUMENT, "reasoning_format must be auto, deepseek or none");
    chat->is_raw = !strcmp(format, "none");
    return MW_OK;
}

static bool has_hole(const mw_form *form, mw_state_kind kind) {
    for (size_t i = 0; form && i < form->count; i++)
        if (form->states[i].kind == kind)
            return true;
    return false;
}

static mw_status find_form(mw_chat *chat, mw_error *error) {
    const mw_chat_prompt *prompt = &chat->prompt;
    const mw_template *template = prompt->template->chat;
    mw_form_request request = {prompt->variables,
                               chat->tools.all.count > 0,
                               mw_template_start(template, mw_text_of(prompt->prefill)),
                               {prompt->template->ends.at, prompt->template->ends.count}};
    bool opens_turn = !json_is_false(json_object_get(prompt->variables, "add_generation_prompt"));
    chat->may_think = mw_template_thinks(template) && request.start != MW_IN_CONTENT && opens_turn;
    if (!request.has_calls && (!chat->may_think || chat->is_raw))
        return MW_OK;
    return mw_form_new(template, request, &chat->form, error);
}

/* With one function to call, a model that knows no tools can still write its arguments. */
static mw_status check_calls(const mw_chat *chat, mw_error cause, mw_error *error) {
    const mw_tools *tools = &chat->tools;
    const mw_engine_traits *engine = &chat->session->traits;
    bool needs_form = tools->choice == MW_MAY_CALL || tools->allowed > 1;
    bool by_parts = has_hole(chat->form, MW_KEY_HOLE);
    if (tools->choice == MW_NO_CALL)
        return MW_OK;
    if (cause.status != MW_OK && (needs_form || mw_templates_are_guessed()))
        return mw_fail(error, cause.status, "tools cannot be called: %s", cause.message);
    if (needs_form && !chat->has_calls)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "tools cannot be chosen freely: this model's chat template writes no calls");
    if (engine->takes_grammars && chat->has_calls && (by_parts || chat->form->quote.length))
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "tools need a local engine here, since this model's arguments are not JSON");
    return mw_tools_check(tools, engine, by_parts, error);
}

mw_status mw_chat_prepare(mw_chat *chat, mw_session *session, json_t *fields,
                          const mw_settings *settings, mw_plan *plan, mw_error *error) {
    mw_error cause = {MW_OK, ""};
    chat->session = session;
    chat->settings = settings;
    chat->plan = plan;
    chat->fields = json_copy(fields);
    MW_ALLOCATED(chat->fields, error);
    MW_TRY(read_reasoning_format(chat, error));
    MW_TRY(mw_tools_read(&chat->tools, chat->fields, error));
    if (find_form(chat, &cause) == MW_ERROR_MEMORY)
        return mw_no_memory(error);
    chat->has_calls = chat->tools.all.count && has_hole(chat->form, MW_NAME_HOLE);
    chat->takes_several_calls = chat->tools.takes_several
                                    ? json_is_true(chat->tools.takes_several)
                                    : chat->has_calls && chat->form->takes_several_calls;
    /* Under a rule, the content has no room for a thought. */
    if (chat->is_raw && mw_rule_count(settings))
        chat->is_raw = false;
    return check_calls(chat, cause, error);
}

void mw_chat_release(mw_chat *chat) {
    mw_chat_prompt_release(&chat->prompt);
    mw_tools_release(&chat->tools);
    mw_form_free(chat->form);
    json_decref(chat->fields);
}
