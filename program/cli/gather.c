#include "gather.h"

#include <unistd.h>

#include "base/limits.h"
#include "input.h"

static mw_status read_field(cli *c, const char *path, const char *field) {
    mw_bytes bytes;
    mw_status status = read_whole(path, MW_MAX_PROMPT_BYTES, &bytes, &c->error);
    if (status == MW_OK &&
        json_object_set_new(c->fields, field, json_stringn_nocheck(bytes.at, bytes.count)) != 0)
        status = mw_no_memory(&c->error);
    if (status == MW_OK && !strcmp(path, "-") && bytes.count && bytes.at[bytes.count - 1] == '\n' &&
        isatty(STDERR_FILENO))
        fputs("midword: the prompt ends in a newline; if echo added it, use printf\n", stderr);
    free(bytes.at);
    return status;
}

static mw_status read_snippet(cli *c, const char *path, json_t *extra) {
    mw_bytes text = {0};
    mw_status status = read_text(path, MW_MAX_PROMPT_BYTES, &text, &c->error);
    json_t *snippet = json_object();
    api_set_text(snippet, "filename", path);
    api_set(snippet, "text", json_stringn_nocheck(text.at, text.count));
    json_array_append_new(extra, snippet);
    free(text.at);
    return status;
}

mw_status gather_surroundings(cli *c) {
    const json_t *paths = api_get(c->fields, "snippet_files");
    if (paths)
        api_set(c->fields, "input_extra", json_array());
    for (size_t i = 0; i < json_array_size(paths); i++)
        MW_TRY(read_snippet(c, json_string_value(json_array_get(paths, i)),
                            api_get(c->fields, "input_extra")));
    const char *suffix = cli_text(c, "suffix_file");
    return suffix ? read_field(c, suffix, "suffix") : MW_OK;
}

/* Where the prompt comes from elsewhere, every argument is a choice. */
void gather_choices(cli *c) {
    bool has_prompt =
        cli_text(c, "file") || cli_text(c, "batch") || api_get(c->fields, "prompt_ids");
    size_t first = has_prompt ? 0 : 1;
    if (json_array_size(c->arguments) > first && !api_get(c->fields, "choices"))
        api_set(c->fields, "choices", json_array());
    while (json_array_size(c->arguments) > first) {
        json_array_append(api_get(c->fields, "choices"), json_array_get(c->arguments, first));
        json_array_remove(c->arguments, first);
    }
}

mw_status gather_prompt(cli *c) {
    json_t *argument = json_array_get(c->arguments, 0), *scored = json_array_get(c->arguments, 1);
    const char *file = cli_text(c, "file"), *text_file = cli_text(c, "text_file");
    if ((argument != NULL) + (file != NULL) + (cli_text(c, "batch") != NULL) > 1)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "give only one of a prompt, --file and --batch");
    if (scored)
        json_object_set(c->fields, "text", scored);
    if (text_file)
        MW_TRY(read_field(c, text_file, "text"));
    if (argument)
        json_object_set(c->fields, "prompt", argument);
    if (file)
        return read_field(c, file, "prompt");
    if (argument || cli_text(c, "batch") || api_get(c->fields, "prompt_ids"))
        return MW_OK;
    if (!isatty(STDIN_FILENO))
        return read_field(c, "-", "prompt");
    if (!api_get(c->fields, "text"))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "give a prompt as an argument, with -f FILE, or on standard input");
    json_object_set_new(c->fields, "prompt", json_string(""));
    return MW_OK;
}
