/* One run of a command: its flags, and the model that they name. */
#ifndef MW_CLI_H
#define MW_CLI_H

#include "api.h"
#include "terminal.h"

typedef struct cli cli;

typedef struct {
    const char *name;
    const char *kinds; /* which flags it has: its name, "asking" and "loading" */
    /* The settings that it has flags for; NULL for those that its question honours. */
    const mw_setting_set *settings;
    mw_status (*run)(cli *c);
    mw_question question;
    void (*show)(const cli *c, const api_call *call, const mw_result *result);
    size_t most_arguments;
    const char *arguments, *summary, *examples;
} command;

struct cli {
    const command *command;
    json_t *fields, *arguments;
    mw_model_options options;
    mw_bytes chat_template;
    mw_model *model;
    mw_project *project; /* if the flags name a folder */
    progress_bar bar;
    bool some_failed; /* a batch line did, and has said so itself */
    mw_error error;
};

const char *cli_text(const cli *c, const char *field);
bool cli_is_on(const cli *c, const char *field);
/* Checks all that can be checked without the model, so that a typo costs no download. */
mw_status cli_check_flags(cli *c);
/* Once the model is open, this also checks the tokens that they name. */
mw_status cli_check_settings(cli *c);
mw_status cli_open_model(cli *c);
/* How many jobs share a pass. */
size_t cli_parallel(const cli *c);

#endif
