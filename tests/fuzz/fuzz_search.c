/* The input's first line lists a table's tokens, and its second is the prompt. */
#include "support.h"

#include "truth.h"

static size_t read_line(const uint8_t **data, size_t *size, char *text, size_t most) {
    static const char alphabet[] = "ab \xC3\xA9|";
    size_t length = 0;
    for (; *size && **data != '\n'; ++*data, --*size) {
        char byte = (char)(memchr(alphabet, **data, 6) ? **data : alphabet[**data % 6]);
        bool ends_token = byte == '|' || (length >= 8 && !memchr(text + length - 8, '|', 8));
        if (length < most && !(ends_token && (!length || text[length - 1] == '|' || most < 8)))
            text[length++] = (char)(ends_token ? '|' : byte);
    }
    *data += *size > 0;
    *size -= *size > 0;
    return length;
}

static void check(table *t, const char *prompt, const char *text) {
    mw_settings *settings = settings_from(text);
    mw_request request = mw_request_for(MW_NEXT_BYTE, prompt);
    mw_job *job;
    request.settings = settings;
    REQUIRE(mw_run(t->session, &request, &job, NULL) == MW_OK);
    const mw_result *result = mw_job_result(job);
    outcomes truth = enumerate(t, result->prompt, result->trunk_length,
                               prompt + strlen(prompt) - result->tail_length);
    REQUIRE(next_byte_error(&truth, result->probabilities) <= result->unexplored + ROUNDING);
    REQUIRE(mw_settings_get(settings, "budget") ||
            (result->unexplored == 0 && result->trunk_length == 1));
    mw_job_free(job);
    request.question = MW_COMPLETE;
    REQUIRE(mw_run(t->session, &request, &job, NULL) == MW_OK);
    bool possible = false;
    for (size_t i = 0; i < truth.all.count; i++)
        possible |= !strncmp(truth.all.at[i].text, mw_job_result(job)->text,
                             mw_job_result(job)->text_length);
    REQUIRE(possible);
    mw_job_free(job);
    free(truth.all.at);
    mw_settings_free(settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char tokens[64] = "a|b| |\xC3|\xA9|", prompt[8] = "";
    read_line(&data, &size, tokens + strlen(tokens), 20);
    size_t length = read_line(&data, &size, prompt, 5);
    table t = {.tokens = tokens,
               .seed = size,
               .ends_at = length + 1,
               .adds_bos = true,
               .engine = {.pass_cost = size % 2 ? 32 : 2,
                          .max_rows = 1 + size % 5,
                          .cache_bytes = 1 + size * 100}};
    REQUIRE(table_open(&t, NULL) == MW_OK);
    check(&t, prompt, "tail_bytes=inf budget=0 tolerance=0 temperature=0.8 top_p=0.9 seed=1");
    check(&t, prompt, "budget=2 tolerance=0.05");
    table_close(&t);
    return 0;
}
