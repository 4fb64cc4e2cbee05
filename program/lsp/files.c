#include "files.h"

#include "text/characters.h"

lsp_file *lsp_find_file(const lsp_files *files, const char *uri) {
    for (size_t i = 0; uri && i < files->all.count; i++)
        if (!strcmp(files->all.at[i].uri, uri))
            return &files->all.at[i];
    return NULL;
}

void lsp_lose_file(lsp_file *file) {
    free(file->text.at);
    file->text = (mw_bytes){0};
    file->lost = true;
}

static void replace(lsp_file *file, size_t begin, size_t end, mw_text with) {
    mw_bytes *text = &file->text;
    size_t length = text->count - (end - begin) + with.length;
    if (length > LSP_MAX_FILE_BYTES || !MW_RESERVE(text, length + 1)) {
        lsp_lose_file(file);
        return;
    }
    memmove(text->at + begin + with.length, text->at + end, text->count - end);
    mw_copy(text->at + begin, with.bytes, with.length);
    text->count = length;
}

/* Returns the end of the part that differs. */
static size_t replace_all(lsp_file *file, mw_text with) {
    mw_text old = lsp_text(file);
    size_t shortest = MW_MIN(old.length, with.length), end = with.length;
    size_t unchanged = shortest - mw_common_bytes(old.bytes, with.bytes, shortest);
    for (size_t at = old.length; unchanged && old.bytes[at - 1] == with.bytes[end - 1]; unchanged--)
        at--, end--;
    file->lost = false;
    replace(file, 0, old.length, with);
    return end;
}

static mw_text text_of(const json_t *string) {
    return (mw_text){json_string_value(string), json_string_length(string)};
}

lsp_file *lsp_open_file(lsp_files *files, const char *uri, const json_t *text) {
    lsp_close_file(files, uri);
    if (!uri || !json_is_string(text) || files->all.count == LSP_MAX_FILES)
        return NULL;
    lsp_file file = {.uri = strdup(uri), .touched = ++files->clock};
    if (!file.uri || !MW_PUSH(&files->all, file)) {
        free(file.uri);
        return NULL;
    }
    replace_all(&files->all.at[files->all.count - 1], text_of(text));
    return &files->all.at[files->all.count - 1];
}

void lsp_close_file(lsp_files *files, const char *uri) {
    lsp_file *file = lsp_find_file(files, uri);
    if (!file)
        return;
    free(file->uri);
    free(file->text.at);
    lsp_file *last = &files->all.at[--files->all.count];
    memmove(file, file + 1, (size_t)(last - file) * sizeof *file);
    files->clock++;
}

void lsp_files_release(lsp_files *files) {
    for (size_t i = 0; i < files->all.count; i++) {
        free(files->all.at[i].uri);
        free(files->all.at[i].text.at);
    }
    free(files->all.at);
}

void lsp_change_file(lsp_files *files, lsp_file *file, const json_t *change, size_t *cursor) {
    const json_t *range = api_get(change, "range"), *text = api_get(change, "text");
    size_t begin = 0, end = 0;
    file->touched = ++files->clock;
    if (json_is_string(text) && !range) {
        *cursor = replace_all(file, text_of(text));
    } else if (!file->lost && json_is_string(text) &&
               lsp_offset(files, lsp_text(file), api_get(range, "start"), &begin) &&
               lsp_offset(files, lsp_text(file), api_get(range, "end"), &end) && begin <= end) {
        replace(file, begin, end, text_of(text));
        *cursor = begin + json_string_length(text);
    } else {
        lsp_lose_file(file);
    }
}

/* ---- Positions ---- */

static size_t units_of(const lsp_files *files, mw_character character) {
    if (files->utf8)
        return character.length;
    return character.length == 4 ? 2 : 1;
}

size_t lsp_units(const lsp_files *files, mw_text text) {
    size_t units = 0;
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length)
        units += units_of(files, mw_character_at(text, at));
    return units;
}

lsp_place lsp_offset(const lsp_files *files, mw_text text, const json_t *position, size_t *offset) {
    int64_t line = -1, units = -1;
    api_get_whole(position, "line", 0, 0x1p53, &line, NULL);
    api_get_whole(position, "character", 0, 0x1p53, &units, NULL);
    if (line < 0 || units < 0)
        return LSP_NO_POSITION;
    size_t at = 0;
    for (; line > 0 && (at = mw_line_end(text, at)) < text.length; line--)
        at += at + 1 < text.length && !memcmp(text.bytes + at, "\r\n", 2) ? 2 : 1;
    for (size_t end = mw_line_end(text, at); units > 0 && at < end;) {
        mw_character character = mw_character_at(text, at);
        units -= (int64_t)units_of(files, character);
        at += units >= 0 ? character.length : 0; /* inside a character is before it */
    }
    *offset = at;
    return line > 0 || units > 0 ? LSP_PAST_THE_END : LSP_IN_THE_TEXT;
}
