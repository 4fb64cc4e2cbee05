#include "questions/inline/defined.h"

static uint64_t hash_of(size_t indent, mw_text name) {
    return mw_mix(mw_hash_bytes(name), indent);
}

bool mw_must_be_unique(mw_definition definition) {
    return definition.has_keyword &&
           (definition.kind == MW_DEFINES_FUNCTION || definition.kind == MW_DEFINES_TYPE);
}

/* Lines come in their order from the cursor. One that is deeper than a line nearer to the cursor
 * lies in another scope. */
static bool note_line(mw_text line, size_t *depth, mw_defined_names *found) {
    size_t indent = mw_indent_of(line);
    if (indent == line.length || indent > *depth)
        return true;
    *depth = indent;
    mw_definition own = mw_definition_in(line);
    return !mw_must_be_unique(own) || MW_PUSH(found, hash_of(indent, own.name));
}

bool mw_find_defined(mw_text before, mw_text after, mw_defined_names *found) {
    size_t line = mw_line_start(before, before.length);
    size_t indent = mw_indent_of(mw_part(before, line, before.length)), depth = indent;
    while (line > 0) {
        line = mw_previous_line(before, line);
        if (!note_line(mw_line_at(before, line), &depth, found))
            return false;
    }
    depth = indent;
    for (line = mw_next_line(after, 0); line < after.length; line = mw_next_line(after, line))
        if (!note_line(mw_line_at(after, line), &depth, found))
            return false;
    return true;
}

bool mw_is_defined(const mw_defined_names *names, size_t indent, mw_text name) {
    uint64_t hash = hash_of(indent, name);
    for (size_t i = 0; i < names->count; i++)
        if (names->at[i] == hash)
            return true;
    return false;
}

bool mw_may_overload(mw_text text, size_t line) {
    static const char *const marks[] = {"overload", ".setter", ".deleter", ".register", "[cfg("};
    if (!line)
        return false;
    mw_text above = mw_line_at(text, mw_previous_line(text, line));
    for (size_t i = 0; i < MW_COUNT(marks); i++)
        if (memmem(above.bytes, above.length, marks[i], strlen(marks[i])))
            return true;
    return false;
}
