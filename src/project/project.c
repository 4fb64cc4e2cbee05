#include "project/project.h"

#include "base/limits.h"
#include "text/characters.h"

mw_status mw_project_new(const mw_vocab *vocab, mw_project **project, mw_error *error) {
    *project = calloc(1, sizeof **project);
    MW_ALLOCATED(*project, error);
    atomic_init(&(*project)->holders, 1);
    (*project)->vocab = vocab;
    return MW_OK;
}

mw_project *mw_project_hold(mw_project *project) {
    if (project)
        atomic_fetch_add(&project->holders, 1);
    return project;
}

void mw_project_free(mw_project *project) {
    if (!project || atomic_fetch_sub(&project->holders, 1) > 1)
        return;
    for (size_t i = 0; i < project->files.count; i++) {
        free(project->files.at[i].name);
        free(project->files.at[i].names.at);
    }
    if (project->origin.release)
        project->origin.release(project->origin.user);
    free(project->files.at);
    mw_runs_release(&project->runs);
    mw_names_release(&project->names);
    free(project);
}

/* ---- Finding a file ---- */

static mw_text without(mw_text name, const char *start) {
    size_t length = strlen(start);
    return name.length > length && !memcmp(name.bytes, start, length)
               ? mw_part(name, length, name.length)
               : name;
}

static mw_text shortest_name(const mw_project *project, mw_text name) {
    return without(project && project->origin.root ? without(name, project->origin.root) : name,
                   "./");
}

const mw_project_file *mw_project_find(const mw_project *project, mw_text name) {
    name = shortest_name(project, name);
    uint64_t hash = mw_hash_bytes(name);
    for (uint32_t link = project ? project->buckets[hash % MW_FILE_BUCKETS] : 0; link;) {
        const mw_project_file *file = &project->files.at[link - 1];
        if (file->hash == hash && mw_same_text(name, (mw_text){file->name, strlen(file->name)}))
            return file;
        link = file->same_bucket;
    }
    return NULL;
}

static void link_file(mw_project *project, size_t position) {
    uint32_t *bucket = &project->buckets[project->files.at[position].hash % MW_FILE_BUCKETS];
    project->files.at[position].same_bucket = *bucket;
    *bucket = (uint32_t)position + 1;
}

static void unlink_file(mw_project *project, size_t position) {
    uint32_t *link = &project->buckets[project->files.at[position].hash % MW_FILE_BUCKETS];
    while (*link != position + 1)
        link = &project->files.at[*link - 1].same_bucket;
    *link = project->files.at[position].same_bucket;
}

bool mw_file_holds(const mw_project_file *file, uint32_t name) {
    for (size_t i = 0; file && i < file->names.count; i++)
        if (file->names.at[i] == name)
            return true;
    return false;
}

/* ---- Removing one ---- */

static int by_tokens(const void *left, const void *right) {
    size_t a = ((const mw_project_file *)left)->tokens.begin,
           b = ((const mw_project_file *)right)->tokens.begin;
    return (a > b) - (a < b);
}

/* It needs no more memory than it had, so it cannot fail. */
static void compact_runs(mw_project *project) {
    const size_t small_gaps = 1 << 16;
    size_t held = project->tokens + project->files.count;
    if (project->runs.ids.count <= held + held / 4 + small_gaps)
        return;
    qsort(project->files.at, project->files.count, sizeof *project->files.at, by_tokens);
    memset(project->buckets, 0, sizeof project->buckets);
    mw_runs_restart(&project->runs);
    for (size_t i = 0; i < project->files.count; i++) {
        mw_range *position = &project->files.at[i].tokens;
        mw_runs_add(&project->runs, project->runs.ids.at + position->begin,
                    position->end - position->begin, position);
        link_file(project, i);
    }
    mw_runs_shrink(&project->runs);
    MW_SHRINK(&project->files);
}

static void compact_names(mw_project *project) {
    uint32_t *new_ids = mw_names_compact(&project->names);
    for (size_t i = 0; new_ids && i < project->files.count; i++) {
        mw_name_ids *ids = &project->files.at[i].names;
        for (size_t at = 0; at < ids->count; at++)
            ids->at[at] = new_ids[ids->at[at]];
    }
    free(new_ids);
}

void mw_project_remove_file(mw_project *project, const char *name) {
    const mw_project_file *found =
        name ? mw_project_find(project, (mw_text){name, strlen(name)}) : NULL;
    if (!found)
        return;
    size_t position = (size_t)(found - project->files.at), last = --project->files.count;
    mw_project_file *file = &project->files.at[position];
    project->tokens -= file->tokens.end - file->tokens.begin;
    mw_runs_remove(&project->runs, file->tokens);
    mw_names_remove(&project->names, &file->names);
    free(file->name);
    unlink_file(project, position);
    if (position < last) {
        unlink_file(project, last);
        *file = project->files.at[last];
        link_file(project, position);
    }
    compact_runs(project);
    compact_names(project);
}

/* ---- Adding one ---- */

static uint64_t stem_of(const char *name) {
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    return mw_hash_bytes((mw_text){last, strcspn(last, ".")});
}

mw_status mw_project_put(mw_project *project, const char *name, const mw_shared_file *content,
                         mw_error *error) {
    const mw_tokens *ids = &content->ids;
    mw_project_remove_file(project, name);
    name = shortest_name(project, (mw_text){name, strlen(name)}).bytes;
    if (project->files.count == MW_MAX_PROJECT_FILES ||
        project->tokens + ids->count > MW_MAX_PROJECT_TOKENS)
        return mw_fail(
            error, MW_ERROR_LIMIT,
            "a project holds at most %d files and %d tokens, so some files were left out",
            MW_MAX_PROJECT_FILES, MW_MAX_PROJECT_TOKENS);
    mw_project_file file = {malloc(strlen(name) + 1), mw_hash_bytes((mw_text){name, strlen(name)}),
                            .stem = stem_of(name)};
    if (file.name && MW_RESERVE(&project->files, project->files.count + 1) &&
        mw_names_add(&project->names, (mw_text){content->text.at, content->text.count}, &file.names,
                     &file.exported) &&
        mw_runs_add(&project->runs, ids->at, ids->count, &file.tokens)) {
        memcpy(file.name, name, strlen(name) + 1);
        project->files.at[project->files.count] = file;
        link_file(project, project->files.count++);
        project->tokens += ids->count;
        return MW_OK;
    }
    mw_names_remove(&project->names, &file.names);
    free(file.name);
    return mw_no_memory(error);
}

mw_status mw_project_set_file(mw_project *project, const char *name, const char *text,
                              size_t length, mw_error *error) {
    if (!name || (length && !text))
        return mw_fail(error, MW_ERROR_ARGUMENT, "a project's file needs a name and a text");
    mw_snippet file = {{name, strlen(name)}, {text ? text : "", length}};
    mw_shared_file content = {0};
    mw_project_remove_file(project, name);
    mw_status status = mw_share_file(project->vocab, file, &content, error);
    if (status == MW_OK)
        status = mw_project_put(project, name, &content, error);
    mw_shared_file_release(&content);
    return status;
}
