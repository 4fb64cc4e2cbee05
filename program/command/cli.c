#include "cli.h"

#include "base/limits.h"
#include "input.h"
#include "project/project.h"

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

static mw_status read_gpu_layers(cli *c) {
    int64_t layers = -1;
    MW_TRY(api_get_whole(c->fields, "gpu_layers", -1, INT32_MAX, &layers, &c->error));
    if (layers >= 0)
        c->options.gpu_layers = layers ? layers : MW_NO_GPU;
    return MW_OK;
}

static mw_status read_chat_flags(cli *c) {
    const char *path = cli_text(c, "chat_template_file");
    const char *variables = cli_text(c, "chat_template_kwargs");
    if (path) {
        MW_TRY(read_text(path, 1 << 20, &c->chat_template, &c->error));
        if (!c->chat_template.count)
            return mw_fail(&c->error, MW_ERROR_FORMAT, "the chat template %s is empty", path);
        c->options.chat_template = c->chat_template.at;
    }
    json_t *parsed;
    if (!variables)
        return MW_OK;
    if (api_parse(variables, strlen(variables), &parsed, &c->error) != MW_OK)
        return api_wrong_type("chat_template_kwargs", "a JSON object", &c->error);
    api_set(c->fields, "chat_template_kwargs", parsed);
    return MW_OK;
}

static mw_status read_rule_file(cli *c, const char *flag, const char *field) {
    mw_bytes text = {0};
    if (!cli_text(c, flag))
        return MW_OK;
    if (api_get(c->fields, field))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "give %s as a text or a file, not both",
                       field);
    mw_status status = read_text(cli_text(c, flag), MW_MAX_RULE_BYTES, &text, &c->error);
    if (status == MW_OK)
        api_set(c->fields, field, json_stringn_nocheck(text.at ? text.at : "", text.count));
    free(text.at);
    return status;
}

mw_status cli_check_settings(cli *c) {
    mw_settings *settings = mw_settings_new();
    MW_ALLOCATED(settings, &c->error);
    mw_status status = api_read_settings(c->fields, c->model ? mw_model_vocab(c->model) : NULL,
                                         settings, &c->error);
    mw_settings_free(settings);
    return status;
}

mw_status cli_check_flags(cli *c) {
    mw_model_options *options = &c->options;
    *options = (mw_model_options){.size = sizeof *options,
                                  .precision = cli_text(c, "precision"),
                                  .draft_model = cli_text(c, "draft_model"),
                                  .kernels = cli_text(c, "kernels"),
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
    if (api_get(c->fields, "exclude") && !cli_text(c, "project") &&
        strcmp(c->command->name, "lsp") != 0)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "--exclude needs --project");
    MW_TRY(read_engine(c));
    MW_TRY(read_gpu_layers(c));
    MW_TRY(read_chat_flags(c));
    MW_TRY(read_rule_file(c, "json_schema_file", "json_schema"));
    MW_TRY(read_rule_file(c, "grammar_file", "grammar"));
    return cli_check_settings(c);
}

/* A folder that is too large is read in part. */
static mw_status read_project(cli *c) {
    mw_bytes exclude = {0};
    MW_TRY(mw_project_new(mw_model_vocab(c->model), &c->project, &c->error));
    mw_status status = api_get_lines(c->fields, "exclude", &exclude, &c->error);
    if (status == MW_OK)
        status = mw_project_read_folder(c->project, cli_text(c, "project"), exclude.at, &c->error);
    free(exclude.at);
    if (status != MW_ERROR_LIMIT || !c->project->files.count)
        return status;
    fprintf(stderr, "midword: %s\n", c->error.message);
    return MW_OK;
}

static void describe_kernels(const mw_model *model) {
    mw_pass_bytes bytes = mw_model_pass_bytes(model);
    fprintf(stderr, "midword: the kernels are %s\n", mw_model_kernels(model));
    if (bytes.all)
        fprintf(stderr, "midword: %.0f%% of the %.0f MB that a pass multiplies are theirs\n",
                floor(100 * (double)bytes.ours / (double)bytes.all), (double)bytes.all / 1e6);
}

mw_status cli_open_model(cli *c) {
    mw_status status = mw_model_open(cli_text(c, "model"), &c->options, &c->model, &c->error);
    progress_end(&c->bar);
    MW_TRY(status);
    mw_engine_note note = mw_model_engine_note(c->model);
    if (note.text && (note.warns || cli_is_on(c, "verbose") || !strcmp(c->command->name, "serve")))
        fprintf(stderr, "midword: %s\n", note.text);
    if (cli_is_on(c, "verbose"))
        describe_kernels(c->model);
    return cli_text(c, "project") ? read_project(c) : MW_OK;
}

size_t cli_parallel(const cli *c) {
    return c->options.parallel ? c->options.parallel : 32;
}
