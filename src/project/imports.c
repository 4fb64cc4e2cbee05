#include "project/imports.h"

#include "text/definitions.h"
#include "text/utf8.h"

enum {
    LONGEST_STATEMENT = 2048, /* bytes that are searched on each side of the cursor */
    MOST_PARTS = 16           /* of a module's name */
};

/* ---- The statement ---- */

/* The line where the statement starts: the cursor's, or the one that opens its list of names. */
static size_t statement_start(mw_text text, size_t word) {
    size_t at = word;
    while (at > 0 && word - at < LONGEST_STATEMENT &&
           (mw_is_word_byte((unsigned char)text.bytes[at - 1]) ||
            strchr(", \t\r\n", text.bytes[at - 1])))
        at--;
    bool is_in_list = at > 0 && strchr("({", text.bytes[at - 1]);
    return mw_line_start(text, is_in_list ? at : word);
}

/* `from MODULE import ` */
static mw_text python_module(mw_text statement) {
    const char *end = memmem(statement.bytes, statement.length, " import ", strlen(" import "));
    return end ? mw_part(statement, strlen("from"), (size_t)(end - statement.bytes)) : (mw_text){0};
}

/* `use MODULE::` */
static mw_text rust_module(mw_text statement) {
    for (size_t end = statement.length; end > strlen("use::"); end--)
        if (!memcmp(statement.bytes + end - 2, "::", 2))
            return mw_part(statement, strlen("use"), end - 2);
    return (mw_text){0};
}

/* `} from "MODULE"`, after the cursor, and without an extension. */
static mw_text script_module(mw_text after) {
    const char *brace = memchr(after.bytes, '}', MW_MIN(after.length, LONGEST_STATEMENT));
    size_t at = brace ? mw_skip_blanks(after, (size_t)(brace - after.bytes) + 1) : after.length;
    if (!mw_is_word_in("from", mw_word_at(after, at)))
        return (mw_text){0};
    mw_text module = mw_line_at(after, at + strlen("from"));
    const char *extension = memmem(module.bytes, module.length, ".js", 3);
    if (!extension)
        extension = memmem(module.bytes, module.length, ".ts", 3);
    return extension ? mw_part(module, 0, (size_t)(extension - module.bytes)) : module;
}

static mw_text module_at(const mw_sources *sources) {
    mw_text text = mw_text_of(sources->text);
    size_t word = sources->cursor - mw_typed_word(sources).length;
    size_t start = mw_skip_blanks(text, statement_start(text, word));
    if (mw_is_word_in("pub", mw_word_at(text, start)))
        start = mw_skip_blanks(text, start + strlen("pub"));
    if (start >= word)
        return (mw_text){0};
    mw_text statement = mw_part(text, start, word), keyword = mw_word_at(statement, 0);
    if (mw_is_word_in("from", keyword))
        return python_module(statement);
    if (mw_is_word_in("use", keyword))
        return rust_module(statement);
    if (mw_is_word_in("import export", keyword) && memchr(statement.bytes, '{', statement.length))
        return script_module(mw_part(text, sources->cursor, text.length));
    return (mw_text){0};
}

/* ---- The file ---- */

typedef struct {
    mw_text at[MOST_PARTS];
    size_t count;
} last_words;

/* The last first, less the `ignored`. */
static last_words words_of(mw_text text, const char *ignored) {
    last_words words = {0};
    for (size_t end = text.length; end > 0 && words.count < MOST_PARTS; end--) {
        if (end > 1 && mw_is_word_byte((unsigned char)text.bytes[end - 2]))
            continue;
        mw_text word = mw_word_at(text, end - 1);
        if (word.length && !mw_is_word_in(ignored, word))
            words.at[words.count++] = word;
    }
    return words;
}

static bool is_named(const mw_project_file *file, const last_words *module) {
    const char *extension = strrchr(file->name, '.');
    size_t length = extension ? (size_t)(extension - file->name) : 0;
    last_words path = words_of((mw_text){file->name, length}, "__init__ index mod");
    if (path.count < module->count)
        return false;
    for (size_t i = 0; i < module->count; i++)
        if (!mw_same_text(path.at[i], module->at[i]))
            return false;
    return true;
}

/* Of several, the one whose path shares most with that of the cursor's file. */
const mw_project_file *mw_imported_file(const mw_sources *sources) {
    const mw_project *project = sources->project;
    last_words module = words_of(module_at(sources), "crate super self index");
    const mw_project_file *best = NULL;
    size_t most_shared = 0;
    for (size_t i = 0; project && module.count && i < project->files.count; i++) {
        const mw_project_file *file = &project->files.at[i];
        if (!is_named(file, &module))
            continue;
        size_t shared = mw_common_bytes(file->name, sources->filename.at,
                                        MW_MIN(strlen(file->name), sources->filename.count));
        bool is_tie = best && shared == most_shared;
        if (!best || shared > most_shared || (is_tie && strcmp(file->name, best->name) < 0)) {
            best = file;
            most_shared = shared;
        }
    }
    return best;
}
