/* JSON fields to a call, and a call to the core's request. */
#include "api.h"

mw_status api_read_call(const mw_model *model, mw_project *project, mw_question question,
                        const json_t *fields, api_call *call, mw_error *error) {
    int64_t samples = 1;
    *call = (api_call){.question = question, .settings = mw_settings_new(), .project = project};
    MW_ALLOCATED(call->settings, error);
    mw_settings_set_seed(call->settings, mw_random_seed());
    call->settings->temperature = api_implies_sampling(fields) ? 1 : 0;
    MW_TRY(api_read_settings(fields, mw_model_vocab(model), call->settings, error));
    call->has_negative_seed = json_number_value(api_get(fields, "seed")) < 0;
    MW_TRY(api_get_whole(fields, "n", 1, API_MAX_SAMPLES, &samples, error));
    bool draws = !(mw_question_type_of(question)->no_bearing & MW_DRAWS);
    call->samples = draws ? (size_t)samples : 1;
    if (question == MW_INLINE && samples > 1 && !api_get(fields, "count"))
        MW_TRY(mw_settings_set(call->settings, "count", (double)samples, error));
    MW_TRY(api_read_prompt(model, fields, call, error));
    const api_question *own = api_question_of(question);
    return own->read ? own->read(fields, call, error) : MW_OK;
}

void api_check_names(api_call *call, json_t *fields) {
    const char *known[] = {api_question_of(call->question)->fields, API_PROMPT_FIELDS, "n", NULL};
    api_note_unknown(&call->notes, fields, known);
}

void api_call_release(api_call *call) {
    mw_settings_free(call->settings);
    free(call->ids.at);
    free(call->path.at);
    free(call->text.at);
    free(call->continuation.at);
    if (call->chat)
        mw_chat_release(call->chat);
    free(call->chat);
    free(call->suffix.at);
    free(call->filename.at);
    free(call->language.at);
    api_texts_release(&call->names);
    free(call->snippets.at);
    json_decref(call->extra);
    json_decref(call->notes);
    mw_plan_drop(call->plan);
    memset(call, 0, sizeof *call);
}

mw_request api_request(const api_call *call, size_t sample) {
    return (mw_request){
        .size = sizeof(mw_request),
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
        .path_length = call->path.count,
        .suffix = call->suffix.at,
        .suffix_length = call->suffix.count,
        .snippets = call->snippets.at,
        .snippet_count = call->snippets.count,
        .project = mw_question_type_of(call->question)->takes_project ? call->project : NULL,
        .filename = {call->filename.at, call->filename.count},
        .language = {call->language.at, call->language.count},
        .names = call->names.all.at,
        .name_count = call->names.all.count};
}

mw_status api_plan(mw_model *model, api_call *call, mw_asker asker, mw_error *error) {
    mw_request request = api_request(call, 0);
    return mw_plan_new(mw_model_session(model), &request, asker, &call->plan, error);
}

mw_status api_prepare_replies(mw_model *model, api_call *call, json_t *fields, mw_error *error) {
    return mw_chat_prepare(call->chat, mw_model_session(model), fields, call->settings, call->plan,
                           error);
}
