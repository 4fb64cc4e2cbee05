/* The input is a request's body, which goes to every route that takes one. */
#include "support.h"

#include "exchange.h"

static bool on_text(void *user, const mw_chunk *chunk) {
    sample *s = user;
    s->length += chunk->length;
    if (s->owner->streams)
        s->owner->protocol->stream(s, chunk);
    return true;
}

static mw_status run(exchange *x, mw_bytes body) {
    MW_TRY(exchange_read(x, body));
    for (sample *s = x->samples.at; s && s < x->samples.at + x->samples.count; s++) {
        mw_request request = api_request(s->call, s->index);
        request.on_text = on_text;
        request.user = s;
        MW_TRY(mw_run(mw_model_session(x->server->model), &request, &s->job, &x->error));
        if (x->streams)
            x->protocol->stream(s, NULL);
    }
    if (x->streams)
        return MW_OK;
    char *text = json_text(exchange_reply(x));
    REQUIRE(text || x->error.status != MW_OK);
    free(text);
    return x->error.status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const protocol *const all[] = {
        &OPENAI_COMPLETIONS, &OPENAI_CHAT, &LLAMA_COMPLETION, &LLAMA_INFILL, &TOKENIZE,
        &DETOKENIZE,         &OUR_NEXT,    &OUR_SUGGEST,      &OUR_SCORE,    &OUR_EXPLAIN};
    server s = {fake_model(), mw_model_vocab(fake_model()), 48, .options.queue = 4,
                .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < MW_COUNT(all); i++) {
        exchange x = {&s, all[i], .changed = PTHREAD_COND_INITIALIZER};
        if (run(&x, (mw_bytes){(char *)data, size, size}) != MW_OK) {
            char *text = json_text(exchange_error(&x));
            REQUIRE(text && *x.error.message && exchange_status(&x) != 500);
            free(text);
        }
        exchange_release(&x);
    }
    return 0;
}
