/* The commands that keep running, and answer others. */
#include "runners.h"

#include "lsp.h"

#ifdef MW_WITH_SERVER
#include "server.h"
#endif

mw_status run_serve(cli *c) {
#ifdef MW_WITH_SERVER
    server_options options;
    MW_TRY(server_read_options(c->fields, &options, &c->error));
    c->options.pass_tokens = SERVER_PASS_TOKENS;
    MW_TRY(cli_open_model(c));
    MW_TRY(cli_check_settings(c));
    options.project = c->project;
    return server_run(c->model, &options, &c->error);
#else
    return mw_fail(&c->error, MW_ERROR_UNSUPPORTED, "this midword was built without the server");
#endif
}

mw_status run_lsp(cli *c) {
    int64_t client = 0;
    MW_TRY(api_get_whole(c->fields, "clientProcessId", 1, INT32_MAX, &client, &c->error));
    lsp_options options = {cli_text(c, "model"), c->options, c->fields, (int)client};
    bool clean = false;
    MW_TRY(lsp_run(&options, &clean, &c->error));
    c->some_failed = !clean; /* the protocol asks for this exit code */
    return MW_OK;
}
