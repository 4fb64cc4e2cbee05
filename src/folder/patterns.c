#include "folder/patterns.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "hub/files.h"

/* ---- Reading ---- */

static size_t without_trailing_spaces(const char *line, size_t length) {
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        if (line[at] == '\\' && at + 1 < length)
            kept = ++at + 1;
        else if (line[at] != ' ')
            kept = at + 1;
    }
    return kept;
}

static mw_pattern read_pattern(char *line, size_t length) {
    mw_pattern pattern = {.parts = line, .part_count = 1, .restores = *line == '!'};
    pattern.is_for_folders = line[length - 1] == '/';
    line[length - pattern.is_for_folders] = '\0';
    pattern.parts += pattern.restores;
    pattern.is_anchored = strchr(pattern.parts, '/');
    pattern.parts += *pattern.parts == '/';
    for (char *slash = pattern.parts; (slash = strchr(slash, '/')); pattern.part_count++)
        *slash++ = '\0';
    return pattern;
}

static bool parse_text(mw_patterns *patterns) {
    char *text = patterns->text.at;
    for (size_t at = 0, next; at < patterns->text.count; at = next) {
        size_t length = strcspn(text + at, "\n");
        next = at + length + 1;
        if (length && text[at + length - 1] == '\r')
            length--;
        length = without_trailing_spaces(text + at, length);
        if (length && text[at] != '#' && !MW_PUSH(&patterns->all, read_pattern(text + at, length)))
            return false;
    }
    return true;
}

bool mw_patterns_parse(mw_patterns *patterns, const char *lines) {
    patterns->text.count = 0;
    return MW_APPEND(&patterns->text, lines, strlen(lines) + 1) && parse_text(patterns);
}

bool mw_patterns_read(mw_patterns *patterns, const char *path, bool follows_links) {
    struct stat about;
    if ((follows_links ? stat(path, &about) : lstat(path, &about)) != 0 || !S_ISREG(about.st_mode))
        return true;
    if (mw_read_text(path, &patterns->text, NULL) != MW_OK)
        return mw_patterns_parse(patterns, "*");
    return parse_text(patterns);
}

void mw_patterns_release(mw_patterns *patterns) {
    free(patterns->text.at);
    free(patterns->all.at);
}

/* ---- Matching ---- */

/* Strings that follow one another, each with its zero. */
typedef struct {
    const char *first;
    size_t count;
} parts;

static parts rest_of(parts all) {
    return (parts){all.first + strlen(all.first) + 1, all.count - 1};
}

static bool is_double_star(const char *glob) {
    return strlen(glob) > 1 && strspn(glob, "*") == strlen(glob);
}

/* After a mismatch, the last `**` takes one more name. No earlier one needs to. */
static bool matches(parts globs, parts names, int flags) {
    parts after_stars = {0}, taken = {0};
    while (names.count) {
        if (globs.count && is_double_star(globs.first)) {
            if (globs.count == 1)
                return true;
            after_stars = globs = rest_of(globs);
            taken = names;
        } else if (globs.count && fnmatch(globs.first, names.first, flags) == 0) {
            globs = rest_of(globs);
            names = rest_of(names);
        } else if (taken.count) {
            globs = after_stars;
            names = taken = rest_of(taken);
        } else {
            return false;
        }
    }
    return !globs.count;
}

mw_mention mw_patterns_match(const mw_patterns *patterns, const char *path, bool ignores_case) {
    mw_path split;
    if (!patterns->all.count || mw_path_format(&split, NULL, "%s", path) != MW_OK)
        return MW_NOT_MENTIONED;
    bool is_folder = path[strlen(path) - 1] == '/';
    parts whole = {split.text, 1}, last = whole;
    split.text[strlen(path) - is_folder] = '\0';
    for (char *slash = split.text; (slash = strchr(slash, '/')); whole.count++) {
        *slash++ = '\0';
        last.first = slash;
    }
    for (const mw_pattern *each = patterns->all.at + patterns->all.count;
         each > patterns->all.at;) {
        each--;
        if ((is_folder || !each->is_for_folders) &&
            matches((parts){each->parts, each->part_count}, each->is_anchored ? whole : last,
                    ignores_case ? FNM_CASEFOLD : 0))
            return each->restores ? MW_RESTORED : MW_IGNORED;
    }
    return MW_NOT_MENTIONED;
}
