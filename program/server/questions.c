/* Our own routes, which take and give what the command's batch lines do. */
#include "protocols.h"

static mw_status read_request(exchange *x) {
    MW_TRY(exchange_add_call(x));
    api_check_names(x->calls.at, x->fields);
    return MW_OK;
}

static json_t *reply(exchange *x) {
    return api_answer(x->server->vocab, x->calls.at, result_of(x->samples));
}

const protocol OUR_QUESTION = {.read = read_request, .reply = reply, .openai = true};
