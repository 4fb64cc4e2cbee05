#include "runners.h"

#include "import/listing.h"

static void print_model(void *user, const mw_stored_model *model) {
    (void)user;
    printf("%9.1f MB  %-11s  ", (double)model->bytes / 1e6, model->state);
    if (model->name != model->path) {
        print_text(model->name, strlen(model->name));
        fputs("  ", stdout);
    }
    print_text(model->path, strlen(model->path));
    putchar('\n');
}

static void print_removed(void *user, const mw_stored_model *model) {
    (void)user;
    fputs("removed ", stdout);
    print_text(model->path, strlen(model->path));
    putchar('\n');
}

mw_status run_remove(cli *c) {
    const char *name = json_string_value(json_array_get(c->arguments, 0));
    if (!name)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "name a model, as midword pull --list does");
    return mw_remove_model(name, print_removed, NULL, &c->error);
}

mw_status run_pull(cli *c) {
    const char *name = json_string_value(json_array_get(c->arguments, 0));
    char *path;
    if (cli_is_on(c, "list"))
        return mw_list_models(print_model, NULL, &c->error);
    MW_TRY(mw_model_pull(name ? name : cli_text(c, "model"), &c->options, &path, &c->error));
    progress_end(&c->bar);
    puts(path);
    mw_free(path);
    return MW_OK;
}
