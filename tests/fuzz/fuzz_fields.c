/* The input is a request's body, which goes to every route that takes one. */
#include "support.h"

#include "errors.h"
#include "routes.h"
#include "samples.h"

static mw_status run(exchange *x, mw_bytes body) {
    MW_TRY(exchange_read(x, body));
    if (x->sample_count)
        MW_TRY(samples_submit(x));
    while (x->running)
        mw_scheduler_turn(&x->server->scheduler);
    if (x->streams || error_of(x)->status != MW_OK)
        return error_of(x)->status;
    char *text = mw_dump_json(x->protocol->reply(x));
    REQUIRE(text || error_of(x)->status != MW_OK);
    free(text);
    return error_of(x)->status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {
        "/v1/completions", "/v1/chat/completions", "/apply-template", "/completion", "/infill",
        "/tokenize",       "/detokenize",          "/v1/next",        "/v1/suggest", "/v1/score",
        "/v1/explain"};
    server s = {.model = fake_model(),
                .vocab = mw_model_vocab(fake_model()),
                .context = 48,
                .options.queue = 4};
    mw_scheduler_init(&s.scheduler, mw_model_session(s.model), 4);
    for (size_t i = 0; i < MW_COUNT(paths); i++) {
        exchange x;
        exchange_init(&x, &s, -1);
        x.protocol = find_route(paths[i])->protocol;
        x.question = find_route(paths[i])->question;
        if (run(&x, (mw_bytes){(char *)data, size, size}) != MW_OK) {
            char *text = mw_dump_json(exchange_error(&x));
            REQUIRE(text && *error_of(&x)->message && exchange_status(&x) != 500);
            free(text);
        }
        exchange_release(&x);
    }
    return 0;
}
