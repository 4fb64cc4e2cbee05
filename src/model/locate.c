#include "model/locate.h"

#include <dirent.h>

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

/* Any part of a split file stands for the first, so that a missing first part is named. */
static json_t *list_folder(const char *name) {
    json_t *files = json_object();
    mw_path file;
    DIR *folder = opendir(name);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (mw_path_format(&file, NULL, "%s", entry->d_name) != MW_OK)
            continue;
        mw_name_first_part(&file);
        json_object_set_new_nocheck(files, file.text, json_null());
    }
    if (folder)
        closedir(folder);
    return files;
}

static mw_status locate_among(json_t *files, const char *name, mw_model_options options,
                              mw_path *path, mw_error *error) {
    bool has_checkpoint = json_object_get(files, "model.safetensors") ||
                          json_object_get(files, "model.safetensors.index.json");
    if (!has_checkpoint && mw_usual_gguf(files))
        return mw_path_format(path, error, "%s/%s", name, mw_usual_gguf(files));
    if (!has_checkpoint && json_object_get(files, "adapter_config.json"))
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "%s is a LoRA adapter and no model; merge it into its base model first",
                       name);
    mw_source source;
    options.precision = options.precision ? options.precision : "q8_0";
    MW_TRY(mw_source_of_folder(name, &source, error));
    return mw_import(name, &source, &options, path, error);
}

mw_status mw_locate(const char *name, mw_model_options options, mw_location *found,
                    mw_error *error) {
    if (mw_file_size(name) >= 0) {
        MW_TRY(mw_path_format(&found->path, error, "%s", name));
        mw_name_first_part(&found->path);
        return MW_OK;
    }
    if (mw_is_folder(name)) {
        json_t *files = list_folder(name);
        mw_status status = locate_among(files, name, options, &found->path, error);
        json_decref(files);
        return status;
    }
    mw_repo repo = {.options = &options, .error = error};
    mw_path plain;
    MW_TRY(mw_repo_name_of(name, &plain, error));
    if (mw_repo_parse(plain.text, &repo))
        return locate_repo(&repo, options, found);
    return mw_fail(error, MW_ERROR_IO,
                   "no such model file or folder: %s (a Hub model is named owner/repo)", name);
}
