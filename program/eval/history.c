#include "history.h"

#include "base/limits.h"
#include "folder/folders.h"
#include "text/secrets.h"

void commit_release(commit *c) {
    for (changed_file *file = c->files.at; file < c->files.at + c->files.count; file++) {
        free(file->name);
        free(file->old.at);
        free(file->new.at);
        free(file->hunks.at);
    }
    free(c->files.at);
    memset(&c->files, 0, sizeof c->files);
}

#ifndef MW_WITH_GIT

mw_status history_open(const char *path, history **h, mw_error *error) {
    (void)path;
    *h = NULL;
    return mw_fail(error, MW_ERROR_UNSUPPORTED,
                   "reading commits needs libgit2: install it, and build midword with -DMW_GIT=ON");
}

void history_close(history *h) {
    (void)h;
}

mw_status history_next(history *h, commit *next, bool *found, mw_error *error) {
    (void)h, (void)next, (void)error;
    *found = false;
    return MW_OK;
}

mw_status history_fill(history *h, mw_project *project, mw_error *error) {
    (void)h, (void)project, (void)error;
    return MW_OK;
}

void history_forget(history *h, const char *name) {
    (void)h, (void)name;
}

#else
#include <git2.h>
#include <jansson.h>
#include <stdio.h>

enum {
    MOST_HUNKS = 60 /* a commit with more was made by a tool */
};

struct history {
    git_repository *repository;
    git_revwalk *walk;
    git_tree *parent;
    json_t *indexed; /* the blob that the project has under each name */
};

static mw_status git_failure(mw_error *error, const char *path) {
    const git_error *last = git_error_last();
    return mw_fail(error, MW_ERROR_IO, "cannot read the commits of %s: %s", path,
                   last ? last->message : "it has none");
}

mw_status history_open(const char *path, history **opened, mw_error *error) {
    history *h = *opened = calloc(1, sizeof *h);
    MW_ALLOCATED(h, error);
    git_libgit2_init();
    h->indexed = json_object();
    if (git_repository_open_ext(&h->repository, path, 0, NULL) ||
        git_revwalk_new(&h->walk, h->repository) || git_revwalk_push_head(h->walk))
        return git_failure(error, path);
    return MW_OK;
}

void history_close(history *h) {
    if (!h)
        return;
    git_tree_free(h->parent);
    git_revwalk_free(h->walk);
    git_repository_free(h->repository);
    git_libgit2_shutdown();
    json_decref(h->indexed);
    free(h);
}

/* ---- One commit ---- */

/* False if it is missing, or is no text for a project. A file that is not there is empty. */
static bool read_blob(const history *h, const git_oid *id, mw_bytes *text) {
    git_blob *blob = NULL;
    bool is_read = MW_RESERVE(text, 1) &&
                   (git_oid_is_zero(id) ||
                    (git_blob_lookup(&blob, h->repository, id) == 0 && !git_blob_is_binary(blob) &&
                     git_blob_rawsize(blob) <= MW_MAX_FILE_BYTES &&
                     MW_APPEND(text, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob))));
    git_blob_free(blob);
    return is_read;
}

/* Git counts lines from 1, and names an empty range by the line before it. */
static size_t offset_of(mw_bytes text, int line) {
    size_t at = 0;
    for (; at < text.count && line > 0; at++)
        if (text.at[at] == '\n')
            line--;
    return at;
}

static int add_hunk(const git_diff_delta *delta, const git_diff_hunk *found, void *user) {
    changed_file *file = user;
    int old = found->old_start - (found->old_lines > 0),
        new = found->new_start - (found->new_lines > 0);
    hunk own = {offset_of(file->old, old), offset_of(file->old, old + found->old_lines),
                offset_of(file->new, new), offset_of(file->new, new + found->new_lines)};
    (void)delta;
    return !MW_PUSH(&file->hunks, own) || file->hunks.count > MOST_HUNKS;
}

static bool add_file(const history *h, commit *c, const git_diff_delta *delta) {
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .context_lines = 0};
    if (!MW_PUSH(&c->files, ((changed_file){.name = strdup(delta->new_file.path)})))
        return false;
    changed_file *file = &c->files.at[c->files.count - 1];
    if (!file->name)
        return false;
    file->is_left_out =
        mw_is_left_out_by_name(file->name) || !read_blob(h, &delta->old_file.id, &file->old) ||
        !read_blob(h, &delta->new_file.id, &file->new) ||
        mw_is_secret_text(mw_text_of(file->new)) || mw_is_generated(mw_text_of(file->new));
    if (!file->is_left_out)
        git_diff_buffers(file->old.at, file->old.count, NULL, file->new.at, file->new.count, NULL,
                         &options, NULL, NULL, add_hunk, NULL, file);
    return true;
}

static bool read_changes(history *h, const git_commit *own, commit *c) {
    git_commit *parent = NULL;
    git_tree *tree = NULL;
    git_diff *diff = NULL;
    size_t hunks = 0;
    git_tree_free(h->parent);
    h->parent = NULL;
    bool has_diff = !git_commit_parent(&parent, own, 0) && !git_commit_tree(&h->parent, parent) &&
                    !git_commit_tree(&tree, own) &&
                    !git_diff_tree_to_tree(&diff, h->repository, h->parent, tree, NULL);
    bool has_room = true;
    for (size_t i = 0; has_diff && has_room && hunks <= MOST_HUNKS && i < git_diff_num_deltas(diff);
         i++)
        if ((has_room = add_file(h, c, git_diff_get_delta(diff, i))))
            hunks += MW_MAX(c->files.at[i].hunks.count, 1);
    if (hunks > MOST_HUNKS)
        commit_release(c);
    git_diff_free(diff);
    git_tree_free(tree);
    git_commit_free(parent);
    return has_room;
}

mw_status history_next(history *h, commit *next, bool *found, mw_error *error) {
    *next = (commit){0};
    *found = false;
    for (git_oid id; !*found && git_revwalk_next(&id, h->walk) == 0;) {
        git_commit *own;
        if (git_commit_lookup(&own, h->repository, &id))
            return git_failure(error, git_repository_path(h->repository));
        *found = git_commit_parentcount(own) == 1;
        bool has_room = !*found || read_changes(h, own, next);
        git_oid_tostr(next->id, sizeof next->id, &id);
        git_oid_tostr(next->parent, sizeof next->parent, git_commit_parent_id(own, 0));
        git_commit_free(own);
        MW_ALLOCATED(has_room, error);
    }
    return MW_OK;
}

/* ---- The project ---- */

typedef struct {
    history *h;
    mw_project *project;
    json_t *present;
} filling;

/* A file that the project refuses is left out, as it is in an editor. */
static int fill_file(const char *folder, const git_tree_entry *entry, void *user) {
    const filling *f = user;
    git_filemode_t mode = git_tree_entry_filemode(entry);
    char name[4096], id[41];
    if (mode != GIT_FILEMODE_BLOB && mode != GIT_FILEMODE_BLOB_EXECUTABLE)
        return 0;
    snprintf(name, sizeof name, "%s%s", folder, git_tree_entry_name(entry));
    if (mw_is_left_out_by_name(name))
        return 0;
    git_oid_tostr(id, sizeof id, git_tree_entry_id(entry));
    json_object_set_new_nocheck(f->present, name, json_string(id));
    if (json_equal(json_object_get(f->present, name), json_object_get(f->h->indexed, name)))
        return 0;
    mw_bytes text = {0};
    mw_project_remove_file(f->project, name);
    bool is_short =
        read_blob(f->h, git_tree_entry_id(entry), &text) &&
        mw_project_set_file(f->project, name, text.at, text.count, NULL) == MW_ERROR_MEMORY;
    free(text.at);
    return is_short ? -1 : 0;
}

mw_status history_fill(history *h, mw_project *project, mw_error *error) {
    filling f = {h, project, json_object()};
    int failed = git_tree_walk(h->parent, GIT_TREEWALK_PRE, fill_file, &f);
    const char *name;
    json_t *id;
    json_object_foreach (h->indexed, name, id) {
        if (!json_object_get(f.present, name))
            mw_project_remove_file(project, name);
    }
    json_decref(h->indexed);
    h->indexed = f.present;
    return failed ? git_failure(error, git_repository_path(h->repository)) : MW_OK;
}

void history_forget(history *h, const char *name) {
    json_object_set_new_nocheck(h->indexed, name, json_null());
}

#endif
