/* Usage: bench_prompt_end MODEL TEXT
 * Times the core's own work on cold prompts: all but the tokenizer's calls and the model's. */
#include <stdio.h>

#include "model/model.h"
#include "session/session.h"

typedef struct {
    mw_model *model;
    mw_session *session;
    float *copy;
    double outside; /* seconds */
} stopwatch;

static bool tokenize(void *user, const char *text, size_t length, bool special, mw_token *ids,
                     size_t capacity, size_t *count) {
    stopwatch *s = user;
    const mw_tokenizer *real = &s->model->gguf.vocab->tokenizer;
    s->outside -= mw_now();
    bool fine = real->tokenize(real->user, text, length, special, ids, capacity, count);
    s->outside += mw_now();
    return fine;
}

static bool copy_row(void *user, const mw_token *history, size_t length, float *logits,
                     size_t count) {
    (void)history, (void)length;
    return memcpy(user, logits, count * sizeof *logits);
}

/* The model's own session computes each row, so that storing it here counts as our work. */
static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    stopwatch *s = user;
    mw_settings settings;
    mw_settings_init(&settings);
    settings.max_tokens = 1;
    mw_settings_set_hook(&settings, copy_row, s->copy);
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        mw_request request = {sizeof request, .ids = query->path, .id_count = query->length,
                              .settings = &settings};
        mw_job *job;
        s->outside -= mw_now();
        MW_TRY(mw_run(s->model->session, &request, &job, error));
        mw_job_free(job);
        s->outside += mw_now();
        mw_pass_answer(pass, i, (mw_row){s->copy, MW_F32, 1});
    }
    return MW_OK;
}

static mw_status measure(stopwatch *s, mw_question question, mw_bytes text, mw_error *error) {
    const size_t cuts = 60;
    mw_settings settings;
    mw_settings_init(&settings);
    settings.max_tokens = settings.temperature = 1;
    size_t rows = 0;
    s->outside = mw_now();
    for (size_t i = 0; i < cuts; i++) {
        mw_request request = {sizeof request, question,
                              text.at + mw_mix(i / 10, 0) % (text.count - 600),
                              350 + mw_mix(i, 1) % 250, .settings = &settings};
        mw_job *job;
        mw_session_clear(s->session, false);
        MW_TRY(mw_run(s->session, &request, &job, error));
        rows += mw_job_result(job)->cost.rows;
        mw_job_free(job);
    }
    printf("%s: %.3f ms of our own work a row (target 1)\n",
           question == MW_COMPLETE ? "a draw" : "the next byte",
           (mw_now() - s->outside) * 1000 / (double)rows);
    return MW_OK;
}

static mw_status run(stopwatch *s, mw_bytes text, mw_vocab **vocab, mw_error *error) {
    const mw_vocab *real = mw_model_vocab(s->model);
    mw_tokenizer timed = {sizeof timed,
                          real->pieces,
                          real->size,
                          mw_vocab_bos(real),
                          mw_vocab_adds_bos(real),
                          tokenize,
                          s};
    s->copy = malloc(real->size * sizeof *s->copy);
    MW_ALLOCATED(s->copy, error);
    MW_TRY(mw_vocab_new(&timed, vocab, error));
    MW_TRY(mw_session_new(*vocab, &(mw_engine){sizeof(mw_engine), evaluate, .user = s}, &s->session,
                          error));
    MW_TRY(measure(s, MW_COMPLETE, text, error));
    return measure(s, MW_NEXT_BYTE, text, error);
}

int main(int count, char **words) {
    stopwatch s = {0};
    mw_bytes text = {0};
    mw_vocab *vocab = NULL;
    mw_error error = {MW_ERROR_ARGUMENT, "name a model, and a text of some kilobytes"};
    bool failed = count != 3 || mw_read_text(words[2], &text, &error) || text.count <= 600 ||
                  mw_model_open(words[1], NULL, &s.model, &error) || run(&s, text, &vocab, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    mw_session_free(s.session);
    mw_vocab_free(vocab);
    mw_model_free(s.model);
    free(s.copy);
    free(text.at);
    return failed;
}
