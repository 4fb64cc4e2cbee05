#include "project/project.h"

#include "base/limits.h"
#include "text/characters.h"
#include "text/encode.h"
#include "text/secrets.h"
#include "text/utf8.h"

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

/* ---- What is left out ---- */

bool mw_may_share(const mw_project *project, mw_snippet snippet) {
    char name[4096] = "";
    if (mw_is_secret(snippet) || snippet.filename.length >= sizeof name)
        return false;
    mw_copy(name, snippet.filename.bytes, snippet.filename.length);
    return !*name || !project || !project->origin.leaves_out ||
           !project->origin.leaves_out(project->origin.user, name);
}

bool mw_is_generated(mw_text text) {
    static const char *const marks[] = {"@generated", "DO NOT EDIT", "utomatically generated",
                                        "uto-generated"};
    size_t lines = 1, too_few = text.length / 501; /* for lines of over 500 bytes on average */
    for (size_t i = 0; i < MW_COUNT(marks); i++)
        if (memmem(text.bytes, MW_MIN(text.length, 400), marks[i], strlen(marks[i])))
            return true;
    for (size_t at = 0; at < text.length && lines <= too_few; at++)
        lines += mw_ends_line((unsigned char)text.bytes[at]);
    return text.length > 4096 && lines <= too_few;
}

mw_status mw_tokenize_file(const mw_vocab *vocab, mw_snippet file, mw_tokens *ids,
                           mw_error *error) {
    mw_text text = file.text;
    int shown = (int)MW_MIN(file.filename.length, 200);
    if (text.length > MW_MAX_FILE_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "%.*s is over %d MiB", shown, file.filename.bytes,
                       MW_MAX_FILE_BYTES >> 20);
    const char *why = mw_is_secret(file)                   ? "holds secrets"
                      : memchr(text.bytes, 0, text.length) ? "is binary, or UTF-16"
                      : mw_is_generated(text)              ? "is generated"
                                                           : NULL;
    if (why)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%.*s is left out, since it %s", shown,
                       file.filename.bytes, why);
    size_t mark = mw_utf8_mark(text.bytes, text.length);
    return mw_encode(vocab, text.bytes + mark, text.length - mark, MW_CONTINUING, ids, error);
}

/* ---- Files ---- */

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
    for (size_t i = 0; project && i < project->files.count; i++) {
        const mw_project_file *file = &project->files.at[i];
        if (file->hash == hash && mw_same_text(name, (mw_text){file->name, strlen(file->name)}))
            return file;
    }
    return NULL;
}

/* It needs no more memory than it had, so it cannot fail. */
static void close_gaps(mw_project *project) {
    mw_runs_restart(&project->runs);
    for (size_t i = 0; i < project->files.count; i++) {
        mw_range *place = &project->files.at[i].tokens;
        mw_runs_add(&project->runs, project->runs.ids.at + place->begin, place->end - place->begin,
                    place);
    }
}

void mw_project_remove_file(mw_project *project, const char *name) {
    const size_t small_gaps = 1 << 16;
    const mw_project_file *found =
        name ? mw_project_find(project, (mw_text){name, strlen(name)}) : NULL;
    if (!found)
        return;
    mw_project_file *file = &project->files.at[found - project->files.at];
    project->tokens -= file->tokens.end - file->tokens.begin;
    mw_runs_remove(&project->runs, file->tokens);
    mw_names_remove(&project->names, &file->names);
    free(file->name);
    memmove(file, file + 1,
            (size_t)(project->files.at + --project->files.count - file) * sizeof *file);
    if (project->runs.ids.count >
        project->tokens + project->tokens / 4 + project->files.count + small_gaps)
        close_gaps(project);
}

static uint64_t stem_of(const char *name) {
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    return mw_hash_bytes((mw_text){last, strcspn(last, ".")});
}

mw_status mw_project_put(mw_project *project, const char *name, mw_text text, const mw_tokens *ids,
                         mw_error *error) {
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
        mw_names_add(&project->names, text, &file.names) &&
        mw_runs_add(&project->runs, ids->at, ids->count, &file.tokens)) {
        memcpy(file.name, name, strlen(name) + 1);
        project->files.at[project->files.count++] = file;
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
    mw_tokens ids = {0};
    mw_project_remove_file(project, name);
    mw_status status = mw_tokenize_file(project->vocab, file, &ids, error);
    if (status == MW_OK)
        status = mw_project_put(project, name, file.text, &ids, error);
    free(ids.at);
    return status;
}
