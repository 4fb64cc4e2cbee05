#include "files.h"

#include <stdio.h>

#include "text/characters.h"

/* ---- Paths ---- */

static char *with_real_folder(char *path) {
    char *slash = strrchr(path, '/'), *whole = NULL;
    *slash = '\0';
    char *folder = realpath(path, NULL);
    *slash = '/';
    if (!folder || asprintf(&whole, "%s%s", folder[1] ? folder : "", slash) < 0)
        whole = strdup(path);
    free(folder);
    free(path);
    return whole;
}

char *lsp_path_of(const char *uri) {
    const char *at = uri && !strncmp(uri, "file://", 7) ? strchr(uri + 7, '/') : NULL;
    char *path = at ? calloc(strlen(at) + 1, 1) : NULL;
    for (size_t length = 0; path && *at; length++) {
        int high = *at == '%' ? mw_hex_digit((unsigned char)at[1]) : -1;
        int low = high >= 0 ? mw_hex_digit((unsigned char)at[2]) : -1;
        path[length] = (char)(low >= 0 ? 16 * high + low : *at);
        at += low >= 0 ? 3 : 1;
    }
    return path ? with_real_folder(path) : NULL;
}

/* ---- Files ---- */

lsp_file *lsp_find_file(const lsp_files *files, const char *uri) {
    for (size_t i = 0; uri && i < files->all.count; i++)
        if (!strcmp(files->all.at[i]->uri, uri))
            return files->all.at[i];
    return NULL;
}

void lsp_lose_file(lsp_files *files, lsp_file *file) {
    files->bytes -= file->buffer.text.count;
    buffer_release(&file->buffer);
    file->lost = true;
}

static replacement replace(lsp_files *files, lsp_file *file, size_t begin, size_t end,
                           const json_t *text, bool is_by_hand) {
    replacement r = {begin,
                     end,
                     {json_string_value(text), json_string_length(text)},
                     ++files->clock,
                     is_by_hand};
    size_t before = file->buffer.text.count, after = before - (end - begin) + r.with.length;
    r = buffer_narrow(&file->buffer, r);
    file->lost = file->is_indexed = false;
    if (after <= LSP_MAX_FILE_BYTES && files->bytes - before + after <= LSP_MAX_OPEN_BYTES &&
        buffer_replace(&file->buffer, r))
        files->bytes += after - before;
    else
        lsp_lose_file(files, file);
    return r;
}

lsp_file *lsp_open_file(lsp_files *files, const json_t *document) {
    const char *uri = json_string_value(api_get(document, "uri"));
    lsp_file *file =
        uri && json_is_string(api_get(document, "text")) ? calloc(1, sizeof *file) : NULL;
    if (!file || !(file->uri = strdup(uri)) || !MW_PUSH(&files->all, file)) {
        free(file ? file->uri : NULL);
        free(file);
        return NULL;
    }
    file->path = lsp_path_of(uri);
    file->language = json_incref(api_get(document, "languageId"));
    file->version = json_incref(api_get(document, "version"));
    file->buffer.name = file->path ? file->path : file->uri;
    replace(files, file, 0, 0, api_get(document, "text"), false);
    return file;
}

void lsp_close_file(lsp_files *files, lsp_file *file) {
    size_t kept = 0;
    for (size_t i = 0; i < files->all.count; i++)
        if (files->all.at[i] != file)
            files->all.at[kept++] = files->all.at[i];
    files->all.count = kept;
    files->clock++;
    lsp_lose_file(files, file);
    json_decref(file->language);
    json_decref(file->version);
    json_decref(file->cells);
    free(file->uri);
    free(file->path);
    free(file);
}

void lsp_files_release(lsp_files *files) {
    while (files->all.count)
        lsp_close_file(files, files->all.at[files->all.count - 1]);
    free(files->all.at);
}

replacement lsp_change_file(lsp_files *files, lsp_file *file, const json_t *change,
                            bool is_by_hand) {
    const json_t *range = api_get(change, "range"), *text = api_get(change, "text");
    size_t begin = 0, end = file->buffer.text.count;
    if (json_is_string(text) &&
        (!range ||
         (!file->lost && lsp_offset(files, lsp_text(file), api_get(range, "start"), &begin) &&
          lsp_offset(files, lsp_text(file), api_get(range, "end"), &end) && begin <= end)))
        return replace(files, file, begin, end, text, is_by_hand && !file->lost);
    files->clock++;
    lsp_lose_file(files, file);
    return (replacement){.with = {"", 0}};
}

/* ---- Positions ---- */

static size_t units_of(const lsp_files *files, mw_character character) {
    if (files->utf8)
        return character.length;
    return character.length == 4 ? 2 : 1;
}

static size_t past_line_end(mw_text text, size_t at) {
    return at + (at + 1 < text.length && !memcmp(text.bytes + at, "\r\n", 2) ? 2 : 1);
}

bool lsp_offset(const lsp_files *files, mw_text text, const json_t *position, size_t *offset) {
    int64_t line = -1, units = -1;
    api_get_whole(position, "line", 0, 0x1p53, &line, NULL);
    api_get_whole(position, "character", 0, 0x1p53, &units, NULL);
    if (line < 0 || units < 0)
        return false;
    size_t at = 0;
    for (; line > 0 && (at = mw_line_end(text, at)) < text.length; line--)
        at = past_line_end(text, at);
    for (size_t end = mw_line_end(text, at); units > 0 && at < end;) {
        mw_character character = mw_character_at(text, at);
        units -= (int64_t)units_of(files, character);
        at += units >= 0 ? character.length : 0; /* inside a character is before it */
    }
    *offset = at;
    return true;
}

static json_t *position_of(const lsp_files *files, mw_text text, size_t offset) {
    size_t line = 0, start = 0, units = 0;
    for (size_t end; (end = mw_line_end(text, start)) < offset; line++)
        start = past_line_end(text, end);
    for (size_t at = start; at < offset; at += mw_character_at(text, at).length)
        units += units_of(files, mw_character_at(text, at));
    return json_pack("{sIsI}", "line", (json_int_t)line, "character", (json_int_t)units);
}

json_t *lsp_range(const lsp_files *files, mw_text text, size_t begin, size_t end) {
    return json_pack("{soso}", "start", position_of(files, text, begin), "end",
                     position_of(files, text, end));
}
