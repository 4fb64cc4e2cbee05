#include "positions.h"

#include "text/characters.h"

static size_t units_of(const lsp *l, mw_character character) {
    if (l->counts_bytes)
        return character.length;
    return character.length == 4 ? 2 : 1;
}

bool lsp_offset(const lsp *l, mw_text text, const json_t *position, size_t *offset) {
    int64_t line = -1, units = -1;
    api_get_whole(position, "line", 0, 0x1p53, &line, NULL);
    api_get_whole(position, "character", 0, 0x1p53, &units, NULL);
    if (line < 0 || units < 0)
        return false;
    size_t at = 0;
    for (; line > 0 && at < text.length; line--)
        at = mw_next_line(text, at);
    for (size_t end = mw_line_end(text, at); at < end; at += mw_character_at(text, at).length) {
        units -= (int64_t)units_of(l, mw_character_at(text, at));
        if (units < 0) /* a position inside a character is before it */
            break;
    }
    *offset = at;
    return true;
}

bool lsp_offsets(const lsp *l, mw_text text, const json_t *range, size_t *begin, size_t *end) {
    return lsp_offset(l, text, api_get(range, "start"), begin) &&
           lsp_offset(l, text, api_get(range, "end"), end) && *begin <= *end;
}

static json_t *position_of(const lsp *l, mw_text text, size_t offset) {
    size_t line = 0, start = 0, units = 0;
    for (; mw_line_end(text, start) < offset; line++)
        start = mw_next_line(text, start);
    for (size_t at = start; at < offset; at += mw_character_at(text, at).length)
        units += units_of(l, mw_character_at(text, at));
    return json_pack("{sIsI}", "line", (json_int_t)line, "character", (json_int_t)units);
}

json_t *lsp_range(const lsp *l, mw_text text, size_t begin, size_t end) {
    return json_pack("{soso}", "start", position_of(l, text, begin), "end",
                     position_of(l, text, end));
}
