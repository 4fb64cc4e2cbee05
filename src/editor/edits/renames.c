#include "editor/edits/renames.h"

#include "text/vocab.h"

enum {
    LONGEST_FILE = 1 << 20 /* which takes a few milliseconds to read */
};

static const mw_language *language_of(const mw_buffer *file) {
    return mw_language_of(mw_string_text(file->language), mw_string_text(file->name));
}

static bool has_text(mw_text text, mw_text part) {
    return memmem(text.bytes, text.length, part.bytes, part.length) != NULL;
}

static bool ends_with(mw_text text, const char *end) {
    size_t length = strlen(end);
    return text.length >= length && !memcmp(text.bytes + text.length - length, end, length);
}

/* Whether the last byte that is no blank is one of these. */
static bool ends_in_any(mw_text text, const char *bytes) {
    size_t end = mw_back_over_blanks(text, text.length);
    return end && text.bytes[end - 1] && strchr(bytes, text.bytes[end - 1]);
}

static bool starts_with_any(mw_text text, const char *bytes) {
    return text.length && *text.bytes && strchr(bytes, *text.bytes);
}

/* ---- The definition ---- */

static bool opens_function(mw_text line) {
    return mw_definition_in(line).kind == MW_DEFINES_FUNCTION ||
           has_text(line, mw_string_text("=> {")) || has_text(line, mw_string_text("function ("));
}

static bool opens_type(mw_text line) {
    return mw_definition_in(line).kind == MW_DEFINES_TYPE ||
           mw_is_word_in("impl", mw_word_at(line, mw_indent_of(line)));
}

/* By the innermost function or type that holds the line. A member looks past the functions. */
static void find_scope(mw_text text, size_t line, bool is_member, mw_rename *rename) {
    rename->reach = is_member ? MW_MEMBER_NAME : MW_GLOBAL_NAME;
    rename->end = text.length;
    while ((line = mw_enclosing_line(text, line)) != SIZE_MAX) {
        bool is_type = opens_type(mw_line_at(text, line));
        if (is_type || (!is_member && opens_function(mw_line_at(text, line)))) {
            rename->reach = is_type ? MW_MEMBER_NAME : MW_LOCAL_NAME;
            rename->begin = line;
            rename->end = mw_body_end(text, line);
            return;
        }
    }
}

/* The line of the function's header, if the word is one of its parameters; or else SIZE_MAX. */
static size_t header_of_parameter(const mw_example *example, mw_text text) {
    const mw_change *c = &example->change;
    size_t header = example->begin;
    if (mw_is_blank_line(c->left)) { /* in a header with a line for each */
        header = mw_enclosing_line(text, header);
        if (header == SIZE_MAX || !ends_in_any(mw_line_at(text, header), "(") ||
            !ends_in_any(c->right, ","))
            return SIZE_MAX;
        size_t end = example->begin;
        while (end > header &&
               ends_in_any(mw_line_at(text, end = mw_previous_line(text, end)), ",")) {
        }
        if (end > header)
            return SIZE_MAX;
    } else if (!ends_in_any(c->left, "(,*") || !has_text(c->left, mw_string_text("("))) {
        return SIZE_MAX;
    }
    return opens_function(mw_line_at(text, header)) ? header : SIZE_MAX;
}

static bool is_used_earlier(const mw_rename *rename) {
    mw_uses uses = {0};
    mw_find_uses(rename, rename->example->file, &uses);
    bool is_earlier = uses.count && uses.at[0] < rename->example->begin;
    free(uses.at);
    return is_earlier;
}

bool mw_find_rename(const mw_example *example, mw_rename *rename) {
    mw_text text = mw_buffer_text(example->file), line = mw_line_at(text, example->begin);
    *rename = (mw_rename){example, .language = language_of(example->file)};
    if (!example->change.is_rename || !rename->language || mw_is_json(rename->language))
        return false;
    mw_definition own = mw_definition_in(line);
    if (own.kind && own.name.bytes == example->change.new.bytes) {
        bool has_receiver = mw_starts_with(line, mw_string_text("func ("));
        find_scope(text, example->begin, own.kind == MW_DEFINES_MEMBER || has_receiver, rename);
        /* Only the first assignment defines a variable. */
        return own.kind != MW_DEFINES_VARIABLE || own.has_keyword || !is_used_earlier(rename);
    }
    rename->reach = MW_LOCAL_NAME;
    rename->begin = header_of_parameter(example, text);
    if (rename->begin == SIZE_MAX)
        return false;
    rename->end = mw_body_end(text, rename->begin);
    return true;
}

/* ---- Its uses ---- */

/* The name by which others import it: the file's, or for the main file of a folder, that folder's.
 */
static mw_text module_of(const mw_buffer *file) {
    const char *extension = strrchr(file->name, '.');
    mw_text rest = {file->name, extension ? (size_t)(extension - file->name) : 0}, word = {"", 0};
    while (rest.length && (!mw_letters_in(word) || mw_is_word_in("__init__ index mod", word)))
        word = mw_take_lexeme(&rest, true);
    return word;
}

/* Of several words, so that another thing is unlikely to have the same name. */
static bool is_compound(mw_text name) {
    for (size_t at = 1; at + 1 < name.length; at++)
        if (name.bytes[at] == '_' ||
            (name.bytes[at] >= 'A' && name.bytes[at] <= 'Z' && name.bytes[at - 1] >= 'a'))
            return true;
    return false;
}

static bool defines(mw_text text, mw_text name) {
    for (size_t at = 0; at < text.length; at = mw_next_line(text, at)) {
        mw_text line = mw_line_at(text, at);
        mw_definition own = has_text(line, name) ? mw_definition_in(line) : (mw_definition){0};
        bool is_local = own.kind == MW_DEFINES_VARIABLE && mw_indent_of(line);
        if (own.kind && !is_local && mw_same_text(own.name, name))
            return true;
    }
    return false;
}

/* The part of a file in which the old name means what was renamed. */
static mw_range range_in(const mw_rename *rename, const mw_buffer *file) {
    mw_text text = mw_buffer_text(file), old = rename->example->change.old;
    mw_range all = {0, text.length}, none = {0}, scope = {rename->begin, rename->end};
    if (text.length > LONGEST_FILE || !has_text(text, old))
        return none;
    if (file == rename->example->file) {
        bool is_confined = rename->reach == MW_LOCAL_NAME ||
                           (rename->reach == MW_MEMBER_NAME && defines(text, old));
        return is_confined ? scope : all;
    }
    if (rename->reach == MW_LOCAL_NAME || language_of(file) != rename->language ||
        defines(text, old))
        return none;
    return is_compound(old) || has_text(text, module_of(rename->example->file)) ? all : none;
}

/* As in `f(name=1)` and `{name: 1}`, where it names something else. */
static bool is_label(mw_text left, mw_text right) {
    bool is_in_list =
        ends_in_any(left, "(,{") || (mw_is_blank_line(left) && ends_in_any(right, ","));
    return is_in_list && starts_with_any(right, "=:") &&
           !starts_with_any(mw_part(right, 1, right.length), "=:");
}

static bool is_use(const mw_rename *rename, mw_text text, size_t at) {
    mw_text left = mw_part(text, mw_line_start(text, at), at);
    mw_text right = mw_line_at(text, at + rename->example->change.old.length);
    bool is_after_dot = (ends_with(left, ".") && !ends_with(left, "..")) || ends_with(left, "->");
    if (left.length + right.length > MW_LONGEST_LINE)
        return false;
    /* The old name's own definition, if it still has one, is something else's. */
    mw_definition own = mw_definition_in(mw_line_at(text, at - left.length));
    if (own.name.bytes == text.bytes + at &&
        (own.kind == MW_DEFINES_FUNCTION || own.kind == MW_DEFINES_TYPE))
        return false;
    if (rename->reach == MW_MEMBER_NAME)
        return is_after_dot || ends_with(left, "::");
    if (!is_after_dot)
        return !is_label(left, right);
    left.length--;
    return rename->reach == MW_GLOBAL_NAME && left.length &&
           mw_same_text(mw_take_lexeme(&left, true), module_of(rename->example->file));
}

/* A name directly after a brace in a string is code, as in a template. */
void mw_find_uses(const mw_rename *rename, const mw_buffer *file, mw_uses *uses) {
    mw_text text = mw_buffer_text(file), old = rename->example->change.old;
    mw_range range = range_in(rename, file);
    mw_nesting nesting = {.language = rename->language};
    for (size_t at = range.begin; at < range.end; at += mw_character_at(text, at).length) {
        bool is_code =
            !nesting.closer.length || (mw_in_string(&nesting) && text.bytes[at - 1] == '{');
        if (is_code && mw_stands_at(text, at, old) && is_use(rename, text, at) &&
            !MW_PUSH(uses, at))
            return;
        mw_nesting_step(&nesting, text, at);
    }
}

bool mw_rename_in_line(const mw_rename *rename, mw_text text, mw_uses uses, size_t use,
                       mw_line_edit *edit) {
    const mw_change *c = &rename->example->change;
    *edit =
        (mw_line_edit){MW_CHANGES_LINE, mw_line_start(text, use), .end = mw_line_end(text, use)};
    size_t copied = edit->begin;
    for (const size_t *at = uses.at; at < uses.at + uses.count && *at < edit->end; at++) {
        if (*at < copied)
            continue;
        if (!MW_APPEND(&edit->new, text.bytes + copied, *at - copied) ||
            !MW_APPEND(&edit->new, c->new.bytes, c->new.length))
            return false;
        copied = *at + c->old.length;
    }
    return MW_APPEND(&edit->new, text.bytes + copied, edit->end - copied);
}
