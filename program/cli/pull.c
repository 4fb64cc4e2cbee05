#include "runners.h"

#include "import/listing.h"

static void print_import(void *user, const mw_import_entry *entry) {
    (void)user;
    printf("%9.1f MB  %-11s  ", (double)entry->bytes / 1e6, entry->state);
    print_text(entry->path, strlen(entry->path));
    putchar('\n');
}

mw_status run_pull(cli *c) {
    const char *name = json_string_value(json_array_get(c->arguments, 0));
    char *path;
    if (cli_is_on(c, "list"))
        return mw_list_imports(print_import, NULL, &c->error);
    MW_TRY(mw_model_pull(name ? name : cli_text(c, "model"), &c->options, &path, &c->error));
    progress_end(&c->bar);
    puts(path);
    mw_free(path);
    return MW_OK;
}
