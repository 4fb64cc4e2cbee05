#include "cli.h"

#include <signal.h>

#ifdef MW_WITH_SERVER
#include "server.h"
#endif

const char *cli_text(const cli *c, const char *field) {
    return json_string_value(api_get(c->fields, field));
}

bool cli_is_on(const cli *c, const char *field) {
    return json_is_true(api_get(c->fields, field));
}

static bool show_progress(void *bar, const char *what, uint64_t done, uint64_t total) {
    progress_show(bar, what, done, total);
    return true;
}

static mw_status read_size(cli *c, const char *field, double most, size_t *size) {
    int64_t value = 0;
    MW_TRY(api_get_whole(c->fields, field, 1, most, &value, &c->error));
    *size = (size_t)value;
    return MW_OK;
}

static mw_status read_engine(cli *c) {
    const char *engine = cli_text(c, "engine"), *key = cli_text(c, "engine_key");
    bool remote = engine && !strcmp(engine, "vllm");
    size_t timeout;
    c->options.url = cli_text(c, "url");
    if (engine && !remote && strcmp(engine, "llama") != 0)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "engine must be llama or vllm, got '%s'",
                       engine);
    if (remote != (c->options.url != NULL))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "--engine vllm and --url go together");
    c->options.api_key = key ? key : getenv("VLLM_API_KEY");
    c->options.vocab = cli_text(c, "vocab");
    MW_TRY(read_size(c, "engine_timeout", 86400, &timeout));
    c->options.timeout_seconds = (double)timeout;
    return MW_OK;
}

/* Everything that can be checked without the model, so that a typo costs no download. */
static mw_status check_flags(cli *c) {
    mw_model_options *options = &c->options;
    *options = (mw_model_options){.size = sizeof *options,
                                  .precision = cli_text(c, "precision"),
                                  .progress = show_progress,
                                  .user = &c->bar,
                                  .keep_llama_log = cli_is_on(c, "verbose")};
    size_t samples;
    MW_TRY(read_size(c, "n", API_MAX_SAMPLES, &samples));
    MW_TRY(read_size(c, "ctx", INT32_MAX, &options->context));
    MW_TRY(read_size(c, "threads", 256, &options->threads));
    MW_TRY(read_size(c, "parallel", 64, &options->parallel));
    MW_TRY(read_size(c, "cache_tokens", INT32_MAX, &options->cache_tokens));
    MW_TRY(read_size(c, "cache_mb", 1 << 20, &options->cache_bytes));
    options->cache_bytes <<= 20;
    MW_TRY(read_engine(c));
    mw_settings *settings = mw_settings_new();
    MW_ALLOCATED(settings, &c->error);
    mw_status status = api_read_settings(c->fields, NULL, settings, &c->error);
    mw_settings_free(settings);
    return status;
}

mw_status cli_open_model(cli *c) {
    mw_status status = mw_model_open(cli_text(c, "model"), &c->options, &c->model, &c->error);
    progress_end(&c->bar);
    return status;
}

static mw_status run_pull(cli *c) {
    const char *name = json_string_value(json_array_get(c->arguments, 0));
    char *path;
    MW_TRY(mw_model_pull(name ? name : cli_text(c, "model"), &c->options, &path, &c->error));
    progress_end(&c->bar);
    puts(path);
    mw_free(path);
    return MW_OK;
}

static mw_status run_serve(cli *c) {
#ifdef MW_WITH_SERVER
    server_options options;
    MW_TRY(server_read_options(c->fields, &options, &c->error));
    c->options.pass_tokens = SERVER_PASS_TOKENS;
    MW_TRY(cli_open_model(c));
    return server_run(c->model, &options, &c->error);
#else
    return mw_fail(&c->error, MW_ERROR_UNSUPPORTED, "this midword was built without the server");
#endif
}

static mw_status run_command(cli *c) {
    unsigned bit = c->command->bit;
    size_t most = bit == EVAL ? SIZE_MAX : bit == SCORE ? 2 : bit & (SAMPLE | SERVE) ? 0 : 1;
    if (json_array_size(c->arguments) > most)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "unexpected argument '%.60s'%s",
                       json_string_value(json_array_get(c->arguments, most)),
                       bit & QUESTIONS ? "; put the prompt in quotes" : "");
    MW_TRY(check_flags(c));
    return bit == PULL     ? run_pull(c)
           : bit == SERVE  ? run_serve(c)
           : bit == SAMPLE ? run_sample(c)
           : bit == EVAL   ? run_eval(c)
                           : run_question(c);
}

static const command *find_command(const char *name) {
    for (const command *known = COMMANDS; name && known->name; known++)
        if (!strcmp(known->name, name))
            return known;
    return NULL;
}

static mw_status run_without_command(cli *c, const char *word, const char *next) {
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
        print_help(find_command(next));
    else if (!strcmp(word, "--version"))
        printf("midword %s (%s kernels)\n", mw_version(), mw_kernels_name());
    else if (!strcmp(word, "--manual"))
        print_manual();
    else if (strcmp(word, "--completions") != 0 || !next || !print_completions(next))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "unknown command '%.60s'; see midword --help",
                       word);
    return MW_OK;
}

static mw_status run(cli *c, int count, char **words) {
    MW_ALLOCATED(c->fields && c->arguments, &c->error);
    if (count < 2) {
        print_help(NULL);
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "name a command");
    }
    c->command = find_command(words[1]);
    if (c->command)
        MW_TRY(parse_flags(c->command, count - 2, words + 2, c->fields, c->arguments, &c->error));
    if (cli_is_on(c, "help"))
        print_help(c->command);
    else
        MW_TRY(c->command ? run_command(c) : run_without_command(c, words[1], words[2]));
    return flush_output(&c->error);
}

int main(int count, char **words) {
    /* Both would end the program without a word; as failed writes, they are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli c = {.fields = json_object(), .arguments = json_array()};
    mw_status status = run(&c, count, words);
    progress_end(&c.bar);
    mw_model_free(c.model);
    json_decref(c.fields);
    json_decref(c.arguments);
    if (status == MW_OK || status == CLI_PIPE_CLOSED)
        return c.some_failed;
    fprintf(stderr, "midword: %s\n", c.error.message);
    return status == MW_ERROR_ARGUMENT ? 2 : 1;
}
