/* Usage: complete [MODEL [PROMPT [SEED]]]
 * Streams a completion from midword's own engine: greedy, or with a seed sampled. */
#include <midword/midword.h>
#include <stdio.h>
#include <stdlib.h>

static bool print(void *user, const mw_chunk *chunk) {
    return fwrite(chunk->text, 1, chunk->length, user) == chunk->length && fflush(user) == 0;
}

int main(int count, char **words) {
    mw_settings *settings = mw_settings_new();
    if (!settings)
        return 1;
    mw_settings_set(settings, "max_tokens", 16, NULL);
    if (count > 3) {
        mw_settings_set(settings, "temperature", 1, NULL);
        mw_settings_set_seed(settings, strtoull(words[3], NULL, 10));
    }
    mw_request request =
        mw_request_for(MW_COMPLETE, count > 2 ? words[2] : "Monday, Tuesday, Wednes");
    request.settings = settings;
    request.on_text = print;
    request.user = stdout;

    mw_model *model;
    mw_job *job = NULL;
    mw_error error;
    bool failed = mw_model_open(count > 1 ? words[1] : NULL, NULL, &model, &error) ||
                  mw_run(mw_model_session(model), &request, &job, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    mw_job_free(job);
    mw_model_free(model);
    mw_settings_free(settings);
    return failed;
}
