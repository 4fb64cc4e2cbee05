#include "import/listing.h"

#include "hub/repo.h"
#include "import/gguf_file.h"
#include "import/import.h"

typedef struct {
    mw_import_shower show;
    void *user;
} listing;

/* The revision that the source has now; false if it is gone. */
static bool find_source(const char *name, mw_source *source) {
    mw_repo repo = {0};
    if (name[0] == '/')
        return mw_source_of_folder(name, source, NULL) == MW_OK;
    if (!mw_repo_parse(name, &repo) || !mw_repo_read_commit(&repo))
        return false;
    *source = mw_source_of_repo(repo.name, repo.commit);
    return true;
}

static const char *state_of(const mw_stored_import *stored) {
    struct gguf_context *header;
    mw_source source;
    if (mw_gguf_read_header(stored->path.text, &header, NULL) != MW_OK)
        return "damaged";
    bool found = find_source(mw_gguf_text(header, MW_KEY_SOURCE), &source);
    gguf_free(header);
    if (stored->version < MW_IMPORTER_VERSION)
        return "out of date";
    if (!found)
        return "source gone";
    return strcmp(source.revision, stored->revision) != 0 ? "out of date" : "current";
}

static void describe(void *user, const mw_stored_import *stored) {
    const listing *l = user;
    const char *path = stored->path.text;
    l->show(l->user, &(mw_import_entry){path, mw_file_size(path), state_of(stored)});
}

mw_status mw_list_imports(mw_import_shower show, void *user, mw_error *error) {
    return mw_each_import(describe, &(listing){show, user}, error);
}
