/* Usage: program MODEL.gguf
 * A program of release 0.2.0, built with that release's headers. It uses what that release added.
 * Each struct that it fills ends where memory does, so a library that reads past the size that it
 * was given crashes. */
#include <math.h>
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

/* ---- A model that writes "ab" or "ac", at 3 to 1, and then a newline or the end ---- */

static const mw_piece PIECES[] = {{"<s>", 3, MW_TOKEN_END},
                                  {"a", 1, MW_TOKEN_TEXT},
                                  {"b", 1, MW_TOKEN_TEXT},
                                  {"c", 1, MW_TOKEN_TEXT},
                                  {"\n", 1, MW_TOKEN_TEXT}};

static bool tokenize(void *user, const char *text, size_t length, bool special, mw_token *ids,
                     size_t capacity, size_t *count) {
    (void)user, (void)special;
    for (size_t at = 0; at < length && at < capacity; at++)
        ids[at] = text[at] == '\n' ? 4 : text[at] - 'a' + 1;
    *count = length;
    return true;
}

static mw_status evaluate(void *user, mw_pass *pass, mw_error *failure) {
    static const float rows[][5] = {{-99, 0, -99, -99, -99},
                                    {-99, -99, -0.287682F, -1.386294F, -99},
                                    {-0.1F, -99, -99, -99, -2.352168F}};
    (void)user, (void)failure;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        mw_token last = query->path[query->length - 1] % 4;
        mw_pass_answer(pass, i, (mw_row){rows[last < 2 ? last : 2], MW_F32, 1});
    }
    return MW_OK;
}

/* ---- A recognizer of the one text "c" ---- */

static void *start(void *user) {
    (void)user;
    return calloc(1, sizeof(size_t));
}

static bool step(void *state, unsigned char byte) {
    return byte == 'c' && !*(size_t *)state && ++*(size_t *)state;
}

static void back(void *state, size_t count) {
    *(size_t *)state -= count;
}

static bool may_end(void *state) {
    return *(size_t *)state;
}

static const mw_recognizer ONLY_C = {sizeof ONLY_C, NULL, start, step, back, may_end, free};

static mw_status compile(void *user, const char *gbnf, size_t length, mw_recognizer *recognizer,
                         mw_error *failure) {
    (void)user, (void)gbnf, (void)length, (void)failure;
    *recognizer = ONLY_C;
    return MW_OK;
}

/* Frees the settings. */
static void ask(mw_session *session, const char *what, mw_question question,
                mw_settings *settings) {
    mw_request request = mw_request_for(question, "a");
    request.settings = settings;
    request.suffix = "\n";
    request.suffix_length = question == MW_INLINE;
    mw_job *job;
    check(mw_run(session, FENCED(request), &job, &error));
    const mw_result *result = mw_job_result(job);
    if (question == MW_CHOOSE)
        printf("%s: %c %.2f %.2f\n", what, *result->suggestions[0].text,
               result->suggestions[0].probability, result->logprobs[0]);
    else
        printf("%s: %s, confidence %.1f, ruling %d\n", what, result->text, result->confidence,
               result->ruling);
    mw_job_free(job);
    mw_settings_free(settings);
}

static void use_the_core(void) {
    mw_vocab *vocab;
    mw_session *session;
    mw_tokenizer tokenizer = {sizeof tokenizer, PIECES, 5, 0, true, tokenize, NULL};
    mw_engine engine = {sizeof engine, .evaluate = evaluate, .cache_tokens = 4096};
    check(mw_vocab_new(FENCED(tokenizer), &vocab, &error));
    check(mw_session_new(vocab, FENCED(engine), &session, &error));
    mw_settings *settings = mw_settings_new();
    check(mw_settings_set_word(settings, "bos", "on", &error));
    ask(session, "inline", MW_INLINE, settings);
    printf("idle work is left: %d\n", mw_session_idle(session, NULL, NULL));
    settings = mw_settings_new();
    check(mw_settings_add_choice(settings, "c", 1, &error));
    check(mw_settings_add_choice(settings, "b", 1, &error));
    ask(session, "choose", MW_CHOOSE, settings);
    settings = mw_settings_new();
    check(mw_settings_add_phrase_bias(settings, "b", 1, -INFINITY, &error));
    check(mw_settings_set_word(settings, "match", "bytes", &error));
    ask(session, "phrase", MW_COMPLETE, settings);
    settings = mw_settings_new();
    check(mw_settings_set_recognizer(settings, FENCED(ONLY_C), &error));
    ask(session, "recognizer", MW_COMPLETE, settings);
    settings = mw_settings_new();
    mw_session_set_compiler(session, compile, NULL);
    check(mw_settings_set_rule(settings, "regex", "c", 1, &error));
    ask(session, "compiler", MW_COMPLETE, settings);
    mw_session_free(session);
    mw_vocab_free(vocab);
}

static void use_a_model(const char *path) {
    mw_model *model;
    mw_model_options options = {sizeof options, .threads = 1, .chat_template = "{{ word }}",
                                .gpu_layers = MW_NO_GPU, .draft_model = path};
    check(mw_model_open(path, FENCED(options), &model, &error));
    mw_token *ids;
    size_t count;
    check(mw_model_chat_with(model, (const mw_message[]){{"user", "b"}}, 1, "{\"word\": \"the\"}",
                             &ids, &count, &error));
    printf("the template gives %zu token\n", count);
    mw_free(ids);
    mw_settings *settings = mw_settings_new();
    check(mw_settings_set_rule(settings, "json_schema", "{\"const\": [7]}", 14, &error));
    ask(mw_model_session(model), "schema", MW_COMPLETE, settings);
    mw_model_free(model);
}

int main(int count, char **words) {
    mw_settings *settings = mw_settings_new();
    if (count != 2 || !settings)
        return 2;
    for (size_t i = 32; i < 46; i++)
        printf("%s=%g\n", mw_settings_name(i), mw_settings_get(settings, mw_settings_name(i)));
    mw_settings_free(settings);
    use_the_core();
    use_a_model(words[1]);
    return 0;
}
