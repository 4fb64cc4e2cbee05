/* The library's way to a whole reply. */
#include "model/model.h"

#include "session/job.h"

typedef struct {
    mw_model *model;
    json_t *fields;
    mw_settings usual;
    mw_plan *plan;
    mw_chat chat;
    mw_reply reply;
} answering;

static bool take(void *reply, const mw_chunk *chunk) {
    return mw_reply_take(reply, chunk);
}

static mw_status run_stage(answering *a, mw_error *error) {
    mw_request request = mw_request_for(MW_COMPLETE, "");
    request.sample = a->reply.sample;
    request.on_text = take;
    request.user = &a->reply;
    mw_job *job;
    MW_TRY(mw_job_from_plan(a->model->session, a->reply.plan, &request, 0, &job, error));
    mw_status status = mw_job_wait(job, error);
    if (status == MW_OK)
        status = mw_reply_advance(&a->reply, mw_job_result(job), error);
    mw_job_free(job);
    return status;
}

static mw_status answer(answering *a, const char *chat, const mw_settings *settings,
                        mw_error *error) {
    mw_asker asker = {.since = mw_now()};
    MW_TRY(mw_parse_chat(chat, &a->fields, error));
    MW_TRY(mw_chat_lay_out(a->model, a->fields, (mw_text){"", 0}, &a->chat.prompt, error));
    mw_request request = mw_request_for(MW_COMPLETE, "");
    request.ids = a->chat.prompt.ids.at;
    request.id_count = a->chat.prompt.ids.count;
    request.settings = settings ? settings : &a->usual;
    MW_TRY(mw_plan_new(a->model->session, &request, asker, &a->plan, error));
    MW_TRY(
        mw_chat_prepare(&a->chat, a->model->session, a->fields, request.settings, a->plan, error));
    MW_TRY(mw_reply_begin(&a->reply, &a->chat, 0, asker, error));
    while (a->reply.plan)
        MW_TRY(run_stage(a, error));
    return MW_OK;
}

/* ---- One block of memory for the caller: the struct, its calls, and then their texts ---- */

static mw_text place(char **room, mw_text text) {
    char *copy = memcpy(*room, text.bytes, text.length);
    copy[text.length] = '\0';
    *room += text.length + 1;
    return (mw_text){copy, text.length};
}

static mw_chat_reply *copy_of(const mw_reply *r) {
    size_t size = sizeof(mw_chat_reply) + r->sorter.content.count + r->sorter.thought.count + 2;
    for (const mw_call *call = r->calls.at; call < r->calls.at + r->calls.count; call++)
        size += sizeof(mw_tool_call) + strlen(call->tool->name) + call->arguments.count + 2;
    mw_chat_reply *made = malloc(size);
    if (!made)
        return NULL;
    mw_tool_call *calls = (mw_tool_call *)(made + 1);
    char *room = (char *)(calls + r->calls.count);
    *made =
        (mw_chat_reply){.calls = calls, .call_count = r->calls.count, .finish = r->result.finish};
    made->content = place(&room, mw_text_of(r->sorter.content));
    made->thought = place(&room, mw_text_of(r->sorter.thought));
    for (size_t i = 0; i < r->calls.count; i++) {
        calls[i].name = place(&room, mw_string_text(r->calls.at[i].tool->name)).bytes;
        calls[i].arguments = place(&room, mw_text_of(r->calls.at[i].arguments)).bytes;
    }
    return made;
}

mw_status mw_model_chat_reply(mw_model *model, const char *chat, const mw_settings *settings,
                              mw_chat_reply **reply, mw_error *error) {
    answering a = {.model = model};
    mw_error cause;
    mw_settings_init(&a.usual);
    mw_status status = answer(&a, chat, settings, &cause);
    *reply = status == MW_OK ? copy_of(&a.reply) : NULL;
    mw_reply_release(&a.reply);
    mw_chat_release(&a.chat);
    mw_plan_drop(a.plan);
    json_decref(a.fields);
    if (status != MW_OK)
        return mw_fail(error, status, "%s", cause.message);
    MW_ALLOCATED(*reply, error);
    return MW_OK;
}
