/* Our own routes, which take and give what the command's batch lines do. */
#include "exchange.h"

static mw_status read_next(exchange *x) {
    return exchange_add_call(x, MW_NEXT_BYTE);
}

static mw_status read_suggest(exchange *x) {
    return exchange_add_call(x, MW_SUGGEST);
}

static mw_status read_score(exchange *x) {
    return exchange_add_call(x, MW_SCORE);
}

static mw_status read_explain(exchange *x) {
    return exchange_add_call(x, MW_EXPLAIN);
}

static json_t *reply(exchange *x) {
    return api_answer(x->server->vocab, x->calls.at, mw_job_result(x->samples.at->job));
}

const protocol OUR_NEXT = {read_next, reply, .openai = true};
const protocol OUR_SUGGEST = {read_suggest, reply, .openai = true};
const protocol OUR_SCORE = {read_score, reply, .openai = true};
const protocol OUR_EXPLAIN = {read_explain, reply, .openai = true};
