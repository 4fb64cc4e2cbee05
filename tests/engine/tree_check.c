/* Usage: tree_check MODEL.gguf
 * Types, deletes and switches documents with a small cache, and compares every row that comes
 * through the tree with the same path run alone from an empty context. Prints the rows,
 * the shared passes, the worst difference, and the mean difference that a lost token would make. */
#include <stdio.h>

#include "engine/llama/engine.h"
#include "engine/llama/gguf_open.h"
#include "engine/llama/pass.h"
#include "session/session.h"

typedef struct {
    mw_gguf_model model;
    mw_llama_engine llama;
    struct llama_context *plain;
    size_t rows, shared_passes, faults;
    double worst, fault_sum;
} checker;

/* The largest difference from the path run alone, without the token at `lost` if there is one. */
static double difference(checker *c, const mw_query *query, const mw_model_row *row, size_t lost) {
    llama_memory_clear(llama_get_memory(c->plain), true);
    struct llama_batch_ext *batch = llama_batch_ext_init(c->plain);
    llama_pos count = 0;
    for (size_t i = 0; i < query->length; i++) {
        if (i == lost)
            continue;
        llama_batch_ext_set_pos(batch, llama_batch_ext_add_token(batch, 0, query->path[i]), &count);
        llama_batch_ext_set_output_logits(batch, count++, i + 1 == query->length);
    }
    if (mw_nothrow_process(c->plain, batch) != 0)
        abort();
    const float *expected = llama_get_logits_ith(c->plain, count - 1);
    double largest = 0;
    for (size_t id = 0; id < row->logits.count; id++)
        largest = fmax(largest, fabs(mw_logit(row->logits, id) - expected[id]));
    llama_batch_ext_free(batch);
    return largest;
}

static void compare(checker *c, const mw_query *query, const mw_model_row *row) {
    c->worst = fmax(c->worst, difference(c, query, row, SIZE_MAX));
    if (c->rows++ % 16 == 0 && query->length > 2) {
        c->fault_sum += difference(c, query, row, query->length - 2);
        c->faults++;
    }
}

static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    checker *c = user;
    MW_TRY(mw_llama_evaluate(&c->llama, pass, error));
    for (size_t i = 0; i < pass->count; i++)
        if (pass->queries[i].answered)
            compare(c, &pass->queries[i].query,
                    mw_cache_find(&pass->session->cache, pass->queries[i].key, MW_ROW_KEPT));
    c->shared_passes += pass->count > 1;
    return MW_OK;
}

static mw_status type(mw_session *session, mw_settings *settings, mw_error *error) {
    static const char *const documents[] = {
        "the theme of the other thesis is that there is nothing in the inner tin but the rest of "
        "the interest in it, and then the end",
        "the theme of the other thesis is in the letter that the sister sent to the teachers in "
        "the north, near the sea and the hills"};
    size_t cursors[] = {70, 50};
    for (uint64_t key = 0; key < 60; key++) {
        mw_job *jobs[3] = {NULL};
        mw_status status = MW_OK;
        for (size_t i = 0; i < 1 + key % 3 && status == MW_OK; i++) {
            uint64_t random = mw_mix(key, i);
            size_t which = random % 2;
            mw_request request =
                mw_request_for(i == 1 ? MW_NEXT_BYTE : MW_COMPLETE, documents[which]);
            cursors[which] += random / 2 % 9 ? random / 32 % 4 : -MW_MIN(cursors[which], 20);
            request.text_length = cursors[which] = MW_MIN(cursors[which], request.text_length);
            request.settings = settings;
            status = mw_job_start(session, &request, &jobs[i], error);
        }
        for (size_t i = 0; i < MW_COUNT(jobs); i++) {
            status = status == MW_OK && jobs[i] ? mw_job_wait(jobs[i], error) : status;
            mw_job_free(jobs[i]);
        }
        MW_TRY(status);
    }
    return MW_OK;
}

static mw_status check(checker *c, const char *path, mw_error *error) {
    mw_engine engine;
    mw_session *session;
    MW_TRY(mw_gguf_open(path, &(mw_model_options){0}, &c->model, error));
    MW_TRY(mw_llama_open(
        &c->model,
        &(mw_model_options){.context = 160, .cache_tokens = 160, .threads = 1, .pass_tokens = 40},
        &c->llama, &engine, error));
    struct llama_context_params params = llama_context_default_params();
    params.n_ctx = 256;
    params.n_threads = params.n_threads_batch = 1;
    params.type_k = params.type_v = GGML_TYPE_F32;
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    c->plain = llama_init_from_model(c->model.model, params);
    engine = (mw_engine){.size = sizeof engine,
                         .evaluate = evaluate,
                         .user = c,
                         .context = engine.context,
                         .max_rows = engine.max_rows,
                         .max_jobs = engine.max_jobs,
                         .pass_cost = 32,
                         .cache_bytes = 20000};
    MW_TRY(mw_session_new(c->model.vocab, &engine, &session, error));
    mw_settings *settings = mw_settings_new();
    mw_settings_set(settings, "max_tokens", 4, NULL);
    mw_settings_set(settings, "tail_bytes", 6, NULL);
    mw_settings_set(settings, "tolerance", 0, NULL);
    mw_status status = type(session, settings, error);
    mw_settings_free(settings);
    mw_session_free(session);
    return status;
}

int main(int count, char **words) {
    checker c = {0};
    mw_error error = {MW_ERROR_ARGUMENT, "name a model"};
    mw_llama_set_up(false);
    bool failed = count != 2 || check(&c, words[1], &error) != MW_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%zu %zu %g %g\n", c.rows, c.shared_passes, c.worst, c.fault_sum / (double)c.faults);
    llama_free(c.plain);
    mw_llama_close(&c.llama);
    mw_gguf_close(&c.model);
    return failed;
}
