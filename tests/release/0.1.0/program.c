/* Usage: program MODEL.gguf
 * A program of release 0.1.0, built with that release's headers. Each struct that it fills ends
 * where memory does, so a library that reads past the size that it was given crashes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "midword/midword.h"

static mw_error error;

static void check(mw_status status) {
    if (status == MW_OK)
        return;
    puts(error.message);
    exit(1);
}

static void *at_page_end(const void *value, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
        abort();
    return memcpy(pages + page - size, value, size);
}
#define FENCED(value) at_page_end(&(value), sizeof(value))

/* ---- The toy model of docs/algorithm.md ---- */

static const mw_piece PIECES[] = {{"<s>", 3, MW_TOKEN_END},  {"c", 1, MW_TOKEN_TEXT},
                                  {"a", 1, MW_TOKEN_TEXT},   {"cat", 3, MW_TOKEN_TEXT},
                                  {"cow", 3, MW_TOKEN_TEXT}, {"ar", 2, MW_TOKEN_TEXT},
                                  {"up", 2, MW_TOKEN_TEXT}};

static bool tokenize(void *user, const char *text, size_t length, bool special, mw_token *ids,
                     size_t capacity, size_t *count) {
    (void)user, (void)special;
    *count = 0;
    for (size_t at = 0; at < length && *count < capacity;) {
        mw_token id = 6;
        while (id && (PIECES[id].length > length - at ||
                      memcmp(PIECES[id].bytes, text + at, PIECES[id].length) != 0))
            id--;
        at += id ? PIECES[id].length : 1;
        if (id)
            ids[(*count)++] = id;
    }
    return true;
}

static mw_status evaluate(void *user, mw_pass *pass, mw_error *failure) {
    static const float rows[][7] = {{-99, -0.693147F, -99, -2.302585F, -0.916291F, -99, -99},
                                    {-99, -99, -99, -99, -99, -3.912023F, -0.020203F},
                                    {0, -99, -99, -99, -99, -99, -99}};
    (void)user, (void)failure;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        mw_token last = query->path[query->length - 1];
        mw_pass_answer(pass, i, (mw_row){rows[last < 2 ? last : 2], MW_F32, 1});
    }
    return MW_OK;
}

static bool print_chunk(void *user, const mw_chunk *chunk) {
    (void)user;
    for (size_t i = 0; i < chunk->step_count; i++)
        printf("step %d\n", chunk->steps[i].choice.token);
    return true;
}

static void ask(mw_session *session, mw_question question, const mw_settings *settings) {
    mw_request request = mw_request_for(question, "ca");
    request.settings = settings;
    request.on_text = print_chunk;
    request.continuation = "r";
    request.continuation_length = 1;
    mw_job *job;
    check(mw_run(session, FENCED(request), &job, &error));
    const mw_result *result = mw_job_result(job);
    if (question == MW_COMPLETE)
        printf("text %s, finish %d, next best %d\n", result->text, result->finish,
               result->steps[0].top[1].token);
    else if (question == MW_NEXT_BYTE || question == MW_NEXT_TOKEN)
        printf("next %.3f\n", result->probabilities[question == MW_NEXT_BYTE ? 't' : 3]);
    else if (question == MW_SUGGEST)
        printf("second %s %.3f\n", result->suggestions[1].text, result->suggestions[1].upper);
    else if (question == MW_SCORE)
        printf("score %.3f\n", result->logprob);
    else
        printf("node %d %.3f\n", result->branches[1].token, result->branches[1].share);
    mw_job_free(job);
}

static void use_the_core(mw_settings *settings) {
    mw_vocab *vocab;
    mw_session *session;
    mw_tokenizer tokenizer = {sizeof tokenizer, PIECES, 7, 0, true, tokenize, NULL};
    mw_engine engine = {sizeof engine, .evaluate = evaluate};
    check(mw_vocab_new(FENCED(tokenizer), &vocab, &error));
    check(mw_session_new(vocab, FENCED(engine), &session, &error));
    for (int question = MW_COMPLETE; question <= MW_EXPLAIN; question++)
        ask(session, (mw_question)question, settings);
    mw_token ids[2];
    mw_sequences plan = {sizeof plan, 1, 2, 0, 1, .settings = settings};
    check(mw_sample_sequences(session, FENCED(plan), ids, &error));
    mw_sampler *sampler;
    mw_draw draw = {sizeof draw, .row = {(const float[]){1, 3, 2}, MW_F32, 1}};
    check(mw_sampler_new(3, &sampler, &error));
    check(mw_sampler_draw(sampler, settings, FENCED(draw), ids, &error));
    printf("sampled %d, drew %d\n", ids[1], ids[0]);
    mw_sampler_free(sampler);
    mw_session_free(session);
    mw_vocab_free(vocab);
}

static void use_a_model(const char *path) {
    mw_model *model;
    mw_model_options options = {sizeof options, .threads = 1};
    check(mw_model_open(path, FENCED(options), &model, &error));
    mw_token *ids;
    size_t count;
    check(mw_model_chat(model, (const mw_message[]){{"system", "a"}, {"user", "b"}}, 2, &ids,
                        &count, &error));
    for (size_t i = 0; i < count; i++) {
        mw_piece piece = mw_vocab_piece(mw_model_vocab(model), ids[i]);
        fwrite(piece.bytes, 1, piece.length, stdout);
    }
    mw_free(ids);
    mw_model_free(model);
}

int main(int count, char **words) {
    mw_settings *settings = mw_settings_new();
    if (count != 2 || !settings)
        return 2;
    for (size_t i = 0; i < 32; i++)
        printf("%s=%g\n", mw_settings_name(i), mw_settings_get(settings, mw_settings_name(i)));
    check(mw_settings_set(settings, "logprobs", 2, &error));
    use_the_core(settings);
    use_a_model(words[1]);
    mw_settings_free(settings);
    return 0;
}
