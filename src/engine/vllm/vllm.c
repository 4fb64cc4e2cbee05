/* Keeps one task for each open query, across passes, so that no job waits for another's reply. */
#include "engine/vllm/vllm.h"

#include "engine/vllm/parts.h"

struct mw_vllm_task {
    mw_vllm_task *next;
    bool streams;
    uint64_t key; /* the query's, or for a stream the job's number */
    bool wanted;  /* in this pass */
    size_t index;
    mw_vllm_row row;
    mw_vllm_stream stream;
};

static const char *model_text(const json_t *model, const char *field) {
    return json_string_value(json_object_get(model, field));
}

const char *mw_vllm_name(const mw_vllm *vllm) {
    return vllm->name;
}

const char *mw_vllm_source(const mw_vllm *vllm) {
    return model_text(vllm->model, model_text(vllm->model, "root") ? "root" : "id");
}

mw_status mw_vllm_connect(const char *name, const mw_model_options *options, mw_vllm **vllm,
                          mw_error *error) {
    mw_vllm *made = *vllm = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    MW_TRY(mw_link_open(&made->link, options, error));
    mw_call *call = mw_link_call(&made->link, "/v1/models", NULL);
    mw_status status = mw_call_result(call, &made->models, error);
    mw_call_free(call);
    MW_TRY(status);
    const json_t *list = json_object_get(made->models, "data");
    for (size_t i = 0; i < json_array_size(list) && !made->model; i++) {
        const char *id = model_text(json_array_get(list, i), "id");
        if (id && (!name || !strcmp(id, name))) {
            made->model = json_array_get(list, i);
            made->name = id;
        }
    }
    return made->model ? MW_OK
                       : mw_fail(error, MW_ERROR_NETWORK, "vLLM serves no model%s%s",
                                 name ? " called " : "", name ? name : "");
}

static void drop_unwanted(mw_vllm *vllm) {
    for (mw_vllm_task **link = &vllm->tasks, *task; (task = *link);) {
        if (task->wanted) {
            task->wanted = false;
            link = &task->next;
            continue;
        }
        *link = task->next;
        mw_vllm_row_release(&task->row);
        mw_vllm_stream_release(&task->stream);
        free(task);
    }
}

void mw_vllm_free(mw_vllm *vllm) {
    if (!vllm)
        return;
    drop_unwanted(vllm);
    mw_link_close(&vllm->link);
    json_decref(vllm->models);
    free(vllm->row);
    free(vllm->reply_row);
    free(vllm);
}

static mw_status want(mw_vllm *vllm, const mw_query *query, size_t index, mw_error *error) {
    bool streams = query->ask == MW_ASK_TOKEN;
    uint64_t key = streams ? query->stream : query->key;
    mw_vllm_task *task = vllm->tasks;
    while (task && (task->key != key || task->streams != streams))
        task = task->next;
    if (!task) {
        task = calloc(1, sizeof *task);
        MW_ALLOCATED(task, error);
        *task = (mw_vllm_task){.next = vllm->tasks, .streams = streams, .key = key};
        vllm->tasks = task;
        if (!streams)
            MW_TRY(mw_vllm_row_ask(vllm, query, &task->row, error));
    }
    task->wanted = true;
    task->index = index;
    return MW_OK;
}

/* A job's rows go back together: a guess that came late would be asked for again. */
static bool job_is_ready(const mw_vllm *vllm, const mw_pass *pass, uint64_t job) {
    for (const mw_vllm_task *task = vllm->tasks; task; task = task->next)
        if (task->wanted && mw_pass_query(pass, task->index)->stream == job &&
            !mw_vllm_row_ready(&task->row))
            return false;
    return true;
}

static mw_status answer_row(mw_vllm *vllm, mw_pass *pass, mw_vllm_task *task, mw_error *error) {
    const mw_query *query = mw_pass_query(pass, task->index);
    if (!job_is_ready(vllm, pass, query->stream))
        return MW_RUNNING;
    mw_status status = mw_vllm_row_answer(vllm, query, &task->row, error);
    if (status == MW_OK)
        mw_pass_answer(pass, task->index, (mw_row){vllm->row, MW_F32, 1});
    task->wanted = status == MW_RUNNING;
    return status;
}

static bool answer_ready(mw_vllm *vllm, mw_pass *pass) {
    bool any = false;
    for (mw_vllm_task *task = vllm->tasks; task; task = task->next) {
        mw_error error;
        if (!task->wanted)
            continue;
        mw_status status =
            task->streams ? mw_vllm_stream_answer(vllm, pass, task->index, &task->stream, &error)
                          : answer_row(vllm, pass, task, &error);
        if (status != MW_OK && status != MW_RUNNING)
            mw_pass_fail(pass, task->index, &error);
        any |= status != MW_RUNNING;
    }
    return any;
}

/* Returns soon even with nothing to show, so that jobs can start and be cancelled meanwhile. */
static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    mw_vllm *vllm = user;
    for (size_t i = 0; i < mw_pass_count(pass); i++)
        if (want(vllm, mw_pass_query(pass, i), i, error) != MW_OK)
            mw_pass_fail(pass, i, error);
    mw_link_pump(&vllm->link, 0);
    if (!answer_ready(vllm, pass) && mw_pass_count(pass)) {
        mw_link_pump(&vllm->link, 0.01);
        answer_ready(vllm, pass);
    }
    drop_unwanted(vllm);
    return MW_OK;
}

mw_status mw_vllm_start(mw_vllm *vllm, const mw_vocab *vocab, mw_engine *engine, mw_error *error) {
    vllm->vocab = vocab;
    vllm->row = malloc(vocab->size * sizeof(float));
    vllm->reply_row = malloc(vocab->size * sizeof(float));
    MW_ALLOCATED(vllm->row && vllm->reply_row, error);
    json_int_t longest = json_integer_value(json_object_get(vllm->model, "max_model_len"));
    /* vLLM counts the token that it draws after a path. */
    *engine = (mw_engine){.size = sizeof *engine,
                          .evaluate = evaluate,
                          .user = vllm,
                          .context = longest > 1 ? (size_t)longest - 1 : 0,
                          .max_rows = 256,
                          .max_jobs = 64,
                          .pass_cost = 4,
                          .narrow = true,
                          .accepts = mw_vllm_accepts};
    return mw_vllm_probe(vllm, error);
}
