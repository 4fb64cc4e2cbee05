/* Usage: trunk_check VOCAB.gguf TEXT CUTS
 * Cuts a text at random bytes, and prints how often the whole text's tokens start with the trunk;
 * then how often tokenizing around an edit gave what tokenizing afresh gives. */
#include <stdio.h>

#include "engine/llama/gguf_model.h"
#include "engine/llama/gguf_open.h"
#include "import/import.h"
#include "text/utf8.h"

static size_t character_start(const char *text, size_t at) {
    while ((text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

/* `count` is how many of the prompt's tokens to compare, less any BOS. */
static bool starts_tokens_of(const mw_vocab *vocab, const mw_result *split, size_t count,
                             const char *text, size_t length) {
    mw_token *ids;
    size_t id_count, bos = split->prompt[0] == mw_vocab_bos(vocab);
    mw_tokenize(vocab, text, length, 0, &ids, &id_count, NULL);
    bool starts = mw_common_tokens(split->prompt + bos, count - bos, ids, id_count) == count - bos;
    mw_free(ids);
    return starts;
}

static mw_status count_cuts(mw_session *session, mw_bytes text, size_t cuts, mw_error *error) {
    const mw_vocab *vocab = mw_session_vocab(session);
    size_t settled = 0, spliced = 0;
    for (size_t i = 0; i < cuts; i++) {
        /* Several cuts share a start, so that each is an edit of the one before. */
        const char *start =
            text.at + character_start(text.at, mw_mix(0, i / 8) % (text.count - 500));
        mw_request request = {sizeof request, .text = start,
                              .text_length = 200 + mw_mix(1, i) % 150};
        mw_job *job;
        MW_TRY(mw_job_start(session, &request, &job, error));
        const mw_result *split = mw_job_result(job);
        size_t cut = mw_utf8_unfinished(start, request.text_length);
        settled += starts_tokens_of(vocab, split, split->trunk_length, start,
                                    character_start(start, request.text_length + 100));
        spliced += starts_tokens_of(vocab, split, cut ? split->trunk_length : split->prompt_length,
                                    start, request.text_length - cut);
        mw_job_free(job);
    }
    printf("%zu %zu\n", settled, spliced);
    return MW_OK;
}

int main(int count, char **words) {
    mw_gguf_model model = {0};
    mw_session *session = NULL;
    mw_bytes text = {0};
    mw_error error = {MW_ERROR_ARGUMENT, "name a vocabulary, a text and a number of cuts"};
    mw_llama_set_up(false);
    bool failed =
        count != 4 ||
        mw_gguf_open(words[1], &(mw_model_options){.precision = MW_VOCAB_ONLY}, &model, &error) ||
        mw_read_text(words[2], &text, &error) ||
        mw_session_new(model.vocab, &(mw_engine){.size = sizeof(mw_engine)}, &session, &error) ||
        count_cuts(session, text, strtoul(words[3], NULL, 10), &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    mw_session_free(session);
    mw_gguf_close(&model);
    free(text.at);
    return failed;
}
