#include "model/locate.h"

#include "hub/repo.h"
#include "import/gguf_file.h"
#include "import/import.h"

static bool is_usable(const mw_repo *repo, const mw_path *fetched, const char *precision,
                      mw_path *path) {
    *path = *fetched;
    if (!mw_is_folder(fetched->text))
        return mw_gguf_check(path->text, NULL) == MW_OK;
    mw_source source = mw_source_of_repo(repo->name, repo->commit);
    return mw_import_is_ready(&source, precision, path);
}

/* Checksums are slow, so the cache is trusted until something has to be made from it. */
static mw_status fetch_and_import(mw_repo *repo, const mw_model_options *options, mw_path *path) {
    mw_path fetched;
    MW_TRY(mw_repo_fetch(repo, &fetched));
    if (is_usable(repo, &fetched, options->precision, path))
        return MW_OK;
    if (!repo->verifies) {
        repo->verifies = true;
        MW_TRY(mw_repo_fetch(repo, &fetched));
    }
    *path = fetched;
    if (!mw_is_folder(fetched.text))
        return MW_OK;
    mw_source source = mw_source_of_repo(repo->name, repo->commit);
    return mw_import(fetched.text, &source, options, path, repo->error);
}

static mw_status locate_repo(mw_repo *repo, mw_model_options options, mw_location *found) {
    const char *quant = repo->quant ? mw_precision_named(repo->quant) : NULL;
    repo->prefers_checkpoint = options.precision && !repo->quant;
    repo->tokenizer_only = options.precision && !strcmp(options.precision, MW_VOCAB_ONLY);
    repo->importable = !repo->quant || quant;
    repo->check_small_files = mw_import_check;
    if (!options.precision)
        options.precision = quant ? quant : "q8_0";
    mw_status status = fetch_and_import(repo, &options, &found->path);
    if (status == MW_OK || !repo->unreachable || !repo->importable)
        return status;
    mw_repo_read_commit(repo);
    mw_source source = mw_source_of_repo(repo->name, repo->commit);
    if (mw_import_is_ready(&source, options.precision, &found->path))
        return MW_OK;
    found->stale = mw_import_find_any(&source, options.precision, &found->path);
    return found->stale ? MW_OK : status;
}

mw_status mw_locate(const char *name, mw_model_options options, mw_location *found,
                    mw_error *error) {
    if (mw_file_size(name) >= 0)
        return mw_path_format(&found->path, error, "%s", name);
    mw_repo repo = {.options = &options, .error = error};
    if (mw_is_folder(name)) {
        mw_source source;
        options.precision = options.precision ? options.precision : "q8_0";
        MW_TRY(mw_source_of_folder(name, &source, error));
        return mw_import(name, &source, &options, &found->path, error);
    }
    if (mw_repo_parse(name, &repo))
        return locate_repo(&repo, options, found);
    return mw_fail(error, MW_ERROR_IO,
                   "no such model file or folder: %s (a Hub model is named owner/repo)", name);
}
