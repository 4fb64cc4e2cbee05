/* The core alone, with a tokenizer and a model of the caller's: here a toy that can write `cat`,
 * `cow`, `car` and `cup`. After `ca`, the next byte is `t` 10 times in 11. */
#include <math.h>
#include <midword/core.h>
#include <stdio.h>

enum {
    END,
    C,
    A,
    CAT,
    COW,
    AR,
    UP,
    SIZE
};

static const mw_piece PIECES[SIZE] = {{"<end>", 5, MW_TOKEN_END}, {"c", 1, MW_TOKEN_TEXT},
                                      {"a", 1, MW_TOKEN_TEXT},    {"cat", 3, MW_TOKEN_TEXT},
                                      {"cow", 3, MW_TOKEN_TEXT},  {"ar", 2, MW_TOKEN_TEXT},
                                      {"up", 2, MW_TOKEN_TEXT}};

/* Takes the longest token at each place. */
static bool tokenize(void *user, const char *text, size_t length, bool parse_special, mw_token *ids,
                     size_t capacity, size_t *count) {
    (void)user, (void)parse_special;
    *count = 0;
    for (size_t at = 0, longest = 0; at < length; at += longest ? longest : 1, longest = 0) {
        for (mw_token id = C; id < SIZE; id++) {
            size_t size = PIECES[id].length;
            if (size > longest && size <= length - at &&
                !memcmp(text + at, PIECES[id].bytes, size)) {
                longest = size;
                if (*count < capacity)
                    ids[*count] = id;
            }
        }
        *count += longest > 0;
    }
    return true;
}

/* A real engine would run all the paths of a pass in one batch. */
static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    static const float first[SIZE] = {[C] = 0.5F, [CAT] = 0.1F, [COW] = 0.4F},
                       after_c[SIZE] = {[AR] = 0.02F, [UP] = 0.98F}, last[SIZE] = {[END] = 1};
    (void)user, (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        mw_token previous = query->path[query->length - 1];
        float logits[SIZE];
        for (size_t id = 0; id < SIZE; id++)
            logits[id] = logf((previous == END ? first : previous == C ? after_c : last)[id]);
        mw_pass_answer(pass, i, (mw_row){logits, MW_F32, 1});
    }
    return MW_OK;
}

int main(void) {
    mw_tokenizer tokenizer = {sizeof tokenizer, PIECES, SIZE, .bos = END, .tokenize = tokenize};
    mw_engine engine = {sizeof engine, .evaluate = evaluate};
    mw_request request = mw_request_for(MW_NEXT_BYTE, "ca");
    mw_vocab *vocab = NULL;
    mw_session *session = NULL;
    mw_job *job = NULL;
    mw_error error;
    bool failed = mw_vocab_new(&tokenizer, &vocab, &error) ||
                  mw_session_new(vocab, &engine, &session, &error) ||
                  mw_run(session, &request, &job, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (int byte = 0; !failed && byte < 256; byte++)
        if (mw_job_result(job)->probabilities[byte] > 0)
            printf("%c %.3f\n", byte, mw_job_result(job)->probabilities[byte]);
    mw_job_free(job);
    mw_session_free(session);
    mw_vocab_free(vocab);
    return failed;
}
