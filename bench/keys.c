/* Keys on a table model, where the core is all that takes time or memory. */
#include <stdio.h>
#include <sys/resource.h>

#include "table.h"

static const char WORDS[][8] = {" the", " then", " he", " ten", " net", " teeth"};

static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    const table *t = user;
    (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        double row[TABLE_TOKENS];
        for (size_t id = 0; id < t->size; id++)
            row[id] =
                id <= TABLE_EOS
                    ? -INFINITY
                    : (double)(mw_mix(id, (uint64_t)query->path[query->length - 1]) % 50) / 10;
        mw_pass_answer(pass, i, (mw_row){row, MW_F64, 1});
    }
    return MW_OK;
}

/* Returns the prompt's tokens. */
static size_t press(table *t, const mw_settings *settings, const char *text, size_t length) {
    mw_request request = {sizeof request, .text = text, .text_length = length,
                          .settings = settings};
    mw_job *job;
    if (mw_run(t->session, &request, &job, NULL) != MW_OK)
        abort();
    size_t tokens = mw_job_result(job)->prompt_length;
    mw_job_free(job);
    return tokens;
}

static double cached_key_seconds(table *t, const mw_settings *settings, const char *text,
                                 size_t length) {
    const size_t keys = 200;
    double best = INFINITY;
    size_t tokens = 0;
    for (int round = 0; round < 10; round++) {
        double start = mw_now();
        for (size_t key = 0; key < keys; key++)
            tokens = press(t, settings, text, length + key);
        best = round ? fmin(best, (mw_now() - start) / (double)keys) : best;
    }
    printf("a cached key in %zu tokens: %.3f ms\n", tokens, best * 1000);
    return best;
}

static void watch_memory(table *t, const mw_settings *settings, const char *text) {
    for (size_t key = 1; key <= 100000; key++) {
        /* Documents of 8 KB take turns, and each grows by 1,000 keys. */
        press(t, settings, text + key / 1000 * 1000, 8000 + key % 1000);
        struct rusage usage;
        if ((key == 10000 || key % 50000 == 0) && getrusage(RUSAGE_SELF, &usage) == 0)
            printf("peak memory after %zu keys: %ld KiB\n", key, usage.ru_maxrss);
    }
}

int main(void) {
    static char text[1 << 17];
    for (size_t at = 0; at + sizeof *WORDS < sizeof text; at += strlen(text + at))
        memcpy(text + at, WORDS[mw_mix(0, at) % MW_COUNT(WORDS)], sizeof *WORDS);
    table t = {.tokens = "t|h|e|n| |th|he| t| the| then| he| ten| net| teeth|en",
               .engine = {.evaluate = evaluate, .cache_bytes = 4 << 20}};
    mw_settings *settings = settings_from("max_tokens=8");
    if (!settings || table_open(&t, NULL) != MW_OK)
        return 1;
    double usual = cached_key_seconds(&t, settings, text, 8500);
    printf("ten times the document: %.1f times as long (target 10)\n",
           cached_key_seconds(&t, settings, text, 86700) / usual);
    watch_memory(&t, settings, text);
    mw_settings_free(settings);
    table_close(&t);
    return 0;
}
