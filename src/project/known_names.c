#include "project/known_names.h"

#include "project/imports.h"
#include "project/weights.h"
#include "text/definitions.h"
#include "text/utf8.h"

enum {
    JUST_SEEN = 2000, /* bytes before the cursor, which the model's window holds */
    MOST_SORTED = 512 /* far more than are kept, so that the near ones are among them */
};

typedef struct {
    mw_text text;
    bool is_near, was_seen;
} candidate;

typedef struct {
    const mw_sources *sources;
    mw_text text, typed;
    MW_ARRAY(candidate) all;
    MW_ARRAY(uint64_t) mentions;
    mw_name_ids ids;
} lookup;

static bool add(lookup *l, candidate own) {
    for (candidate *other = l->all.at; other < l->all.at + l->all.count; other++)
        if (mw_same_text(other->text, own.text)) {
            other->is_near |= own.is_near;
            other->was_seen |= own.was_seen;
            return true;
        }
    return l->all.count == MOST_SORTED || MW_PUSH(&l->all, own);
}

static bool add_own_names(lookup *l) {
    const char *end = l->text.bytes + l->text.length;
    for (const char *at = l->text.bytes;
         (at = memmem(at, (size_t)(end - at), l->typed.bytes, l->typed.length)); at++) {
        size_t start = (size_t)(at - l->text.bytes), past = start;
        if (at == l->typed.bytes || (start && mw_is_word_byte((unsigned char)at[-1])))
            continue;
        mw_text name = mw_next_name(l->text, &past);
        if (name.bytes == at &&
            !add(l,
                 (candidate){name, true, at < l->typed.bytes && l->typed.bytes - at < JUST_SEEN}))
            return false;
    }
    return true;
}

/* ---- Other files ---- */

static int by_hash(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The words that could name a file: those after `import` and its like, and those before a dot. */
static bool find_mentions(lookup *l) {
    size_t at = 0, import_end = 0;
    for (mw_text word; (word = mw_next_name(l->text, &at)).length;) {
        bool qualifies =
            at < l->text.length && (l->text.bytes[at] == '.' || l->text.bytes[at] == ':');
        if ((qualifies || at <= import_end) && !MW_PUSH(&l->mentions, mw_hash_bytes(word)))
            return false;
        if (mw_is_word_in("import from use using require include mod", word))
            import_end = mw_line_end(l->text, at);
    }
    if (l->mentions.count)
        qsort(l->mentions.at, l->mentions.count, sizeof(uint64_t), by_hash);
    return true;
}

/* From the first `count` of the file's. */
static bool add_names_of(lookup *l, const mw_project_file *file, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mw_text name = mw_string_at(&l->sources->project->names.texts, file->names.at[i]);
        if (mw_starts_with(name, l->typed) && !add(l, (candidate){name, true, false}))
            return false;
    }
    return true;
}

static bool add_names_of_mentioned(lookup *l, const mw_project_file *stale) {
    const mw_project *project = l->sources->project;
    for (const mw_project_file *file = project->files.at;
         l->mentions.count && file < project->files.at + project->files.count; file++) {
        if (file == stale ||
            !bsearch(&file->stem, l->mentions.at, l->mentions.count, sizeof(uint64_t), by_hash))
            continue;
        if (!add_names_of(l, file, file->names.count))
            return false;
    }
    return true;
}

/* Once there are too many, the rest would change nothing. */
static bool add_other_names(lookup *l) {
    const mw_project *project = l->sources->project;
    const mw_project_file *stale =
        mw_project_find(project, (mw_text){l->sources->filename.at, l->sources->filename.count});
    if (!mw_names_starting(&project->names, l->typed, &l->ids))
        return false;
    for (size_t i = 0; i < l->ids.count && l->all.count <= MW_MOST_KNOWN_NAMES; i++) {
        uint32_t id = l->ids.at[i];
        if ((project->names.all.at[id].files > 1 || !mw_file_holds(stale, id)) &&
            !add(l, (candidate){mw_string_at(&project->names.texts, id), false, false}))
            return false;
    }
    return l->all.count < 2 || (find_mentions(l) && add_names_of_mentioned(l, stale));
}

/* ---- Names that are valid at the cursor ---- */

/* A module may also pass on names that it does not define. */
static bool add_valid_names(lookup *l) {
    const mw_strings *listed = &l->sources->listed;
    for (size_t i = 0; i < listed->ends.count && l->all.count <= MW_MOST_VALID_NAMES; i++)
        if (!add(l, (candidate){mw_string_at(listed, i), true, false}))
            return false;
    const mw_project_file *module = l->all.count ? NULL : mw_imported_file(l->sources);
    if (!module)
        return true;
    return add_names_of(l, module, module->exported) &&
           (l->all.count || !l->typed.length || add_names_of(l, module, module->names.count));
}

/* After a dot and in an import, nothing else can follow. Elsewhere a new name or a literal can. */
static double share_of_valid(const lookup *l) {
    size_t start = (size_t)(l->typed.bytes - l->text.bytes);
    mw_text before = mw_part(l->text, start - MW_MIN(start, 2), start);
    bool is_member = (before.length && before.bytes[before.length - 1] == '.') ||
                     mw_same_text(before, mw_string_text("->")) ||
                     mw_same_text(before, mw_string_text("::"));
    if (is_member || !l->sources->listed.ends.count)
        return MW_SHARE_OF_MEMBERS;
    return l->typed.length ? MW_SHARE_OF_VALID_NAMES : MW_SHARE_BEFORE_ANY_LETTER;
}

/* ---- The list ---- */

static int by_text(const void *left, const void *right) {
    mw_text a = ((const candidate *)left)->text, b = ((const candidate *)right)->text;
    int order = memcmp(a.bytes, b.bytes, MW_MIN(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static double share_after(size_t letters) {
    if (letters <= 3)
        return MW_SHARE_AFTER_3_LETTERS;
    return letters == 4 ? MW_SHARE_AFTER_4_LETTERS : MW_SHARE_AFTER_MORE_LETTERS;
}

static void list_name(const lookup *l, candidate own, mw_known_names *found) {
    struct mw_known_name *name = &found->at[found->count++];
    name->length = own.text.length - l->typed.length;
    name->weight = own.is_near ? MW_WEIGHT_OF_NEAR_NAME : 1;
    memcpy(name->rest, own.text.bytes + l->typed.length, name->length);
}

static void choose(lookup *l, mw_known_names *found) {
    bool only_near = l->all.count > MW_MOST_KNOWN_NAMES, has_news = false;
    qsort(l->all.at, l->all.count, sizeof *l->all.at, by_text);
    for (const candidate *each = l->all.at; each < l->all.at + l->all.count; each++) {
        if (only_near && !each->is_near)
            continue;
        if (found->count == MW_MOST_KNOWN_NAMES) {
            has_news = false;
            break;
        }
        list_name(l, *each, found);
        has_news |= !each->was_seen && each->text.length > l->typed.length;
    }
    if (!has_news)
        found->count = 0;
    found->share = share_after(l->typed.length) * (only_near ? MW_PART_FOR_NEAR_NAMES : 1);
}

static bool find(lookup *l, mw_known_names *found) {
    if (!add_valid_names(l))
        return false;
    if (l->all.count && l->all.count <= MW_MOST_VALID_NAMES) {
        qsort(l->all.at, l->all.count, sizeof *l->all.at, by_text);
        for (size_t i = 0; i < l->all.count; i++)
            list_name(l, l->all.at[i], found);
        found->share = share_of_valid(l);
        return true;
    }
    l->all.count = 0;
    size_t at = 0;
    if (l->typed.length && *l->typed.bytes == '$') /* the index has such names without it */
        l->typed = mw_part(l->typed, 1, l->typed.length);
    if (!l->sources->has_repeats || l->typed.length < MW_SHORTEST_NAME ||
        mw_next_name(l->typed, &at).length != l->typed.length ||
        mw_word_at(l->text, l->sources->cursor).length)
        return true;
    if (!add_own_names(l) || (l->sources->project && !add_other_names(l)))
        return false;
    if (l->all.count)
        choose(l, found);
    return true;
}

bool mw_find_known_names(const mw_sources *sources, mw_known_names *found) {
    lookup l = {sources, mw_text_of(sources->text), .typed = mw_typed_word(sources)};
    found->count = 0;
    bool is_done = find(&l, found);
    free(l.all.at);
    free(l.mentions.at);
    free(l.ids.at);
    return is_done;
}
