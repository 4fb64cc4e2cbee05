#include "asks.h"

static void free_ask(ask *a) {
    for (size_t i = 0; i < ASK_PARTS; i++) {
        scheduler_request_release(&a->requests[i]);
        api_call_release(&a->calls[i]);
    }
    release_proposals(&a->proposals);
    json_decref(a->question.id);
    json_decref(a->question.typed);
    free(a);
}

/* ---- Dropping ---- */

static void abandon(ask *a) {
    a->server->asks[a->question.kind] = NULL;
    a->dropped = true;
    if (!a->running)
        free_ask(a);
}

/* Editors warn of an error, or throw their menu away, so ordinary typing must cause none. */
void asks_drop_kind(lsp *l, ask_kind kind) {
    ask *a = l->asks[kind];
    if (a && a->question.id)
        lsp_reply(&l->writer, a->question.id, a->question.type->nothing());
    if (a)
        abandon(a);
}

void asks_drop(lsp *l, const lsp_file *file) {
    for (ask_kind kind = 0; kind < ASK_KINDS; kind++)
        if (l->asks[kind] && (!file || l->asks[kind]->question.file == file || kind == ASK_EDIT ||
                              kind == ASK_ACTION))
            asks_drop_kind(l, kind);
}

void asks_cancel(lsp *l, const json_t *id) {
    for (ask_kind kind = 0; kind < ASK_KINDS; kind++)
        if (l->asks[kind] && json_equal(l->asks[kind]->question.id, id)) {
            lsp_refuse(&l->writer, l->asks[kind]->question.id, LSP_CANCELLED, "cancelled");
            abandon(l->asks[kind]);
        }
}

/* ---- Running ---- */

const mw_result *ask_result(const ask *a, size_t part) {
    const scheduler_request *request = &a->requests[part];
    bool done = request->samples.count && request->error.status == MW_OK;
    return done ? mw_job_result(request->samples.at->job) : NULL;
}

static void finish(ask *a) {
    if (!a->dropped) {
        a->server->asks[a->question.kind] = NULL;
        a->question.type->answer(a);
    }
    free_ask(a);
}

static void on_end(scheduler_request *request) {
    ask *a = request->user;
    if (request->samples.at->job)
        a->server->usage.tokens += mw_job_result(request->samples.at->job)->cost.tokens;
    if (--a->running == 0)
        finish(a);
}

static bool has_left(scheduler_request *request) {
    return ((ask *)request->user)->dropped;
}

mw_status ask_prepare(ask *a, size_t part, mw_question question, json_t *fields) {
    lsp *l = a->server;
    mw_error *error = &a->requests[part].error;
    api_call_release(&a->calls[part]);
    mw_status status = api_read_call(l->model, l->workspace ? l->project : NULL, question, fields,
                                     &a->calls[part], error);
    json_decref(fields);
    MW_TRY(status);
    return scheduler_prepare(&l->scheduler, &a->calls[part], (mw_asker){.since = mw_now()}, error);
}

mw_status ask_submit(ask *a, size_t part) {
    static const scheduler_callbacks callbacks = {.has_left = has_left, .on_end = on_end};
    scheduler_request *request = &a->requests[part];
    request->callbacks = &callbacks;
    request->user = a;
    MW_TRY(scheduler_add(request, &a->calls[part], 0, 1));
    MW_TRY(scheduler_submit(&a->server->scheduler, request));
    a->running++;
    return MW_OK;
}

/* ---- Starting ---- */

static void put(lsp *l, ask_question question) {
    ask *a = calloc(1, sizeof *a);
    if (!a && question.id)
        lsp_refuse(&l->writer, question.id, LSP_REQUEST_FAILED, "out of memory");
    if (a)
        *a = (ask){l, .question = question};
    json_incref(a ? question.id : NULL);
    json_incref(a ? question.typed : NULL);
    if (l->asks[question.kind])
        abandon(l->asks[question.kind]);
    l->asks[question.kind] = a;
}

void asks_add(lsp *l, ask_question question) {
    asks_drop_kind(l, question.kind);
    if (question.kind < ASK_AHEAD)
        asks_drop_kind(l, ASK_AHEAD);
    for (ask_kind kind = MW_MAX(question.kind + 1, ASK_EDIT); kind < ASK_KINDS; kind++)
        if (l->asks[kind] && l->asks[kind]->started) /* it gives way, and begins again later */
            put(l, l->asks[kind]->question);
    question.since = mw_now();
    put(l, question);
}

bool asks_start(lsp *l, bool in_background) {
    bool has_started = false;
    for (ask_kind kind = in_background ? ASK_EDIT : 0;
         kind < (in_background ? ASK_KINDS : ASK_EDIT); kind++) {
        ask *a = l->asks[kind];
        if (!a || a->started || (!l->model && l->load_error.status == MW_OK) ||
            (in_background && has_started))
            continue;
        a->started = has_started = true;
        if (l->model)
            a->question.type->begin(a);
        else
            a->requests->error = l->load_error;
        if (!a->running)
            finish(a);
    }
    return has_started;
}

bool asks_only_in_background(const lsp *l) {
    return !l->asks[ASK_INLINE] && !l->asks[ASK_COMPLETION] && !l->asks[ASK_AHEAD];
}
