#include "folder/ignore.h"

#include <unistd.h>

#include "folder/repositories.h"
#include "text/characters.h"

struct mw_ignore {
    mw_repositories *repositories;
    mw_patterns exclude;
};

mw_status mw_ignore_new(const char *exclude, mw_ignore **ignore, mw_error *error) {
    mw_ignore *made = *ignore = calloc(1, sizeof *made);
    MW_ALLOCATED(made && mw_patterns_parse(&made->exclude, exclude ? exclude : ""), error);
    return mw_repositories_new(&made->repositories, error);
}

void mw_ignore_free(mw_ignore *ignore) {
    if (!ignore)
        return;
    mw_repositories_free(ignore->repositories);
    mw_patterns_release(&ignore->exclude);
    free(ignore);
}

/* ---- Judging ---- */

static const mw_ignore_level *innermost(const mw_ignore_walk *walk) {
    return &walk->levels.at[walk->levels.count - 1];
}

/* The nearest `.gitignore` that mentions the path decides, and then the repository's and the user's
 * lists. Nothing can be restored in a folder that is ignored. */
static bool is_ignored_by_rules(const mw_ignore_walk *walk, const char *path) {
    const mw_ignore_level *level = innermost(walk), *top = &walk->levels.at[level->top];
    mw_mention said = level->is_ignored ? MW_IGNORED : MW_NOT_MENTIONED;
    for (size_t i = walk->levels.count; said == MW_NOT_MENTIONED && i-- > level->top;)
        said = mw_patterns_match(&walk->levels.at[i].patterns, path + walk->levels.at[i].length,
                                 top->ignores_case);
    if (said == MW_NOT_MENTIONED)
        said = mw_patterns_match(&top->own_rules, path + top->length, top->ignores_case);
    if (said == MW_NOT_MENTIONED)
        said = mw_patterns_match(&top->user_rules, path + top->length, top->ignores_case);
    return said == MW_IGNORED;
}

static bool is_tracked(const mw_ignore_walk *walk, const char *path) {
    size_t top = walk->levels.at[innermost(walk)->top].length;
    return mw_is_tracked(walk->ignore->repositories, (mw_text){path, top}, path + top);
}

/* The index names a submodule as it does a file. */
static bool is_submodule(const mw_ignore_walk *walk, mw_text folder) {
    mw_path name;
    return folder.bytes[folder.length - 1] == '/' &&
           mw_path_format(&name, NULL, "%.*s", (int)folder.length - 1, folder.bytes) == MW_OK &&
           is_tracked(walk, name.text);
}

bool mw_ignore_judge(const mw_ignore_walk *walk, mw_text path) {
    mw_path own;
    if (mw_path_format(&own, NULL, "%.*s", (int)path.length, path.bytes) != MW_OK ||
        mw_patterns_match(&walk->ignore->exclude, own.text + walk->root,
                          walk->levels.at[innermost(walk)->top].ignores_case) == MW_IGNORED)
        return true;
    return is_ignored_by_rules(walk, own.text) && !is_tracked(walk, own.text) &&
           !is_submodule(walk, path);
}

/* ---- Entering and leaving ---- */

static bool is_working_tree(mw_text folder) {
    mw_path marker;
    return mw_path_format(&marker, NULL, "%.*s.git", (int)folder.length, folder.bytes) == MW_OK &&
           access(marker.text, F_OK) == 0;
}

static bool read_top(const mw_ignore *ignore, mw_text folder, mw_ignore_level *level) {
    mw_git_settings settings;
    if (!mw_read_git_settings(ignore->repositories, folder, &settings))
        return false;
    level->ignores_case = settings.ignores_case;
    return mw_patterns_read(&level->own_rules, settings.own_rules.text, true) &&
           mw_patterns_read(&level->user_rules, settings.user_rules.text, true);
}

/* A repository judges the folder of one that is nested in it, and the inner one what is in that. */
bool mw_ignore_enter(mw_ignore_walk *walk, mw_text folder) {
    mw_ignore_level own = {.length = folder.length, .top = walk->levels.count};
    mw_path path;
    if (mw_path_format(&path, NULL, "%.*s", (int)folder.length, folder.bytes) != MW_OK)
        return false;
    if (walk->levels.count) {
        own.is_ignored = is_ignored_by_rules(walk, path.text) && !is_submodule(walk, folder);
        if (own.is_ignored || !is_working_tree(folder))
            own.top = innermost(walk)->top;
    }
    if (!MW_PUSH(&walk->levels, own))
        return false;
    mw_ignore_level *level = &walk->levels.at[walk->levels.count - 1];
    if (own.top == walk->levels.count - 1 && !read_top(walk->ignore, folder, level))
        return false;
    return mw_path_format(&path, NULL, "%.*s.gitignore", (int)folder.length, folder.bytes) !=
               MW_OK ||
           mw_patterns_read(&level->patterns, path.text, false);
}

void mw_ignore_leave(mw_ignore_walk *walk) {
    mw_ignore_level *level = &walk->levels.at[--walk->levels.count];
    mw_patterns_release(&level->patterns);
    mw_patterns_release(&level->own_rules);
    mw_patterns_release(&level->user_rules);
}

/* The root itself, if it is in no repository. */
static size_t top_of(mw_text root) {
    for (size_t length = root.length; length > 0; length--)
        if (root.bytes[length - 1] == '/' && is_working_tree(mw_part(root, 0, length)))
            return length;
    return root.length;
}

bool mw_ignore_begin(mw_ignore_walk *walk, const mw_ignore *ignore, mw_text root) {
    *walk = (mw_ignore_walk){.ignore = ignore, .root = root.length};
    for (size_t length = top_of(root); length <= root.length; length++)
        if (root.bytes[length - 1] == '/' && !mw_ignore_enter(walk, mw_part(root, 0, length)))
            return false;
    return true;
}

void mw_ignore_end(mw_ignore_walk *walk) {
    while (walk->levels.count)
        mw_ignore_leave(walk);
    free(walk->levels.at);
}

bool mw_is_ignored(const mw_ignore *ignore, const char *path, size_t root) {
    mw_ignore_walk walk;
    bool is_ignored = !mw_ignore_begin(&walk, ignore, (mw_text){path, root});
    for (size_t end = root; !is_ignored && path[end];) {
        end += strcspn(path + end, "/");
        bool is_folder = path[end] == '/';
        end += is_folder;
        is_ignored = mw_ignore_judge(&walk, (mw_text){path, end}) ||
                     (is_folder && !mw_ignore_enter(&walk, (mw_text){path, end}));
    }
    mw_ignore_end(&walk);
    return is_ignored;
}
