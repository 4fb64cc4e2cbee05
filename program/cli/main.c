#include <signal.h>

#include "bus_error.h"
#include "commands.h"
#include "flags.h"
#include "help.h"
#include "spelling.h"

static mw_status run_command(cli *c) {
    size_t most = c->command->most_arguments;
    if (json_array_size(c->arguments) > most)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "unexpected argument '%.60s'%s",
                       json_string_value(json_array_get(c->arguments, most)),
                       is_kind(c->command, "asking") ? "; put the prompt in quotes" : "");
    MW_TRY(cli_check_flags(c));
    explain_bus_errors(cli_text(c, "model") ? cli_text(c, "model") : MW_DEFAULT_MODEL);
    return c->command->run(c);
}

static const command *find_command(const char *name) {
    for (const command *known = COMMANDS; name && known->name; known++)
        if (!strcmp(known->name, name))
            return known;
    return NULL;
}

static mw_status refuse_command(const char *word, mw_error *error) {
    const char *nearest = NULL;
    size_t distance = SIZE_MAX;
    for (const command *known = COMMANDS; known->name; known++)
        if (is_nearer(word, known->name, &distance))
            nearest = known->name;
    if (nearest)
        return mw_fail(error, MW_ERROR_ARGUMENT, "unknown command '%.60s'; did you mean %s?", word,
                       nearest);
    return mw_fail(error, MW_ERROR_ARGUMENT, "unknown command '%.60s'; see midword --help", word);
}

static mw_status run_without_command(cli *c, const char *word, const char *next) {
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
        print_help(find_command(next));
    else if (!strcmp(word, "--version"))
        printf("midword %s (%s kernels)\n", mw_version(), mw_usual_kernels());
    else if (!strcmp(word, "--manual"))
        print_manual();
    else if (strcmp(word, "--completions") != 0 || !next || !print_completions(next))
        return refuse_command(word, &c->error);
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
    mw_project_free(c.project);
    mw_model_free(c.model);
    free(c.chat_template.at);
    json_decref(c.fields);
    json_decref(c.arguments);
    if (status == MW_OK || status == CLI_PIPE_CLOSED)
        return c.some_failed;
    fprintf(stderr, "midword: %s\n", c.error.message);
    return status == MW_ERROR_ARGUMENT ? 2 : 1;
}
