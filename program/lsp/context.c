#include "context.h"

#include "project.h"
#include "settings.h"
#include "snippets.h"
#include "text/characters.h"
#include "text/utf8.h"

enum {
    /* More than any window holds. The far ends move in steps, so that they can stay cached. */
    COPIED_BYTES = 1 << 16,
    SHORT_WINDOW = 192,
    FEW_TOKENS = 256,
    SAME_PLACE = 1500 /* bytes */
};

/* ---- Places ---- */

static json_t *choose_snippets(lsp *l, lsp_file *file, size_t cursor) {
    const char *placement = json_string_value(lsp_setting(l, "fim_placement"));
    bool fills_in = mw_model_has_fim(l->model) && (!placement || strcmp(placement, "off") != 0);
    buffers others = lsp_buffers(l, file, fills_in);
    json_t *snippets =
        fills_in ? lsp_similar_snippets(others, &file->buffer, cursor) : json_array();
    json_t *recent = recent_snippets(others, &file->buffer, cursor);
    json_array_extend(snippets, recent);
    json_decref(recent);
    free(others.at);
    return snippets;
}

static json_t *snippets_at(lsp *l, lsp_file *file, size_t cursor) {
    lsp_place *places = l->places;
    size_t at = 0;
    while (at < LSP_PLACES &&
           !(places[at].file == file && cursor < places[at].cursor + SAME_PLACE &&
             places[at].cursor < cursor + SAME_PLACE))
        at++;
    if (at == LSP_PLACES) {
        json_decref(places[--at].snippets);
        places[at].snippets = choose_snippets(l, file, cursor);
    }
    lsp_place here = {file, cursor, places[at].snippets};
    memmove(places + 1, places, at * sizeof *places);
    places[0] = here;
    return here.snippets;
}

void lsp_forget_places(lsp *l, const lsp_file *file) {
    for (size_t i = 0; i < LSP_PLACES; i++) {
        if (!file || l->places[i].file == file) {
            json_decref(l->places[i].snippets);
            l->places[i] = (lsp_place){0};
        }
        if (!file) {
            free(l->prompts[i].at);
            l->prompts[i] = (mw_tokens){0};
        }
    }
}

/* ---- The fields ---- */

/* A notebook is one file, so its cells keep their secrets from each other no more than lines do. */
static bool append_earlier_cells(const lsp *l, const lsp_file *own, mw_bytes *text) {
    for (size_t i = 0; i < json_array_size(own->cells); i++) {
        const lsp_file *cell =
            lsp_find_file(&l->files, json_string_value(json_array_get(own->cells, i)));
        if (cell == own)
            break;
        mw_text code = cell ? lsp_text(cell) : (mw_text){0};
        if (code.length && code.length <= COPIED_BYTES &&
            !(MW_APPEND(text, code.bytes, code.length) && MW_APPEND(text, "\n\n", 2)))
            return false;
    }
    return true;
}

static json_t *text_before(const lsp *l, const ask_question *q) {
    mw_text text = lsp_text(q->file);
    size_t first = q->begin > COPIED_BYTES ? (q->begin / COPIED_BYTES - 1) * COPIED_BYTES : 0;
    while (first < q->begin && mw_is_continuation(text.bytes[first]))
        first++;
    first += first ? 0 : mw_utf8_mark(text.bytes, q->begin);
    mw_bytes before = {0};
    bool stored = MW_RESERVE(&before, 1) && append_earlier_cells(l, q->file, &before) &&
                  MW_APPEND(&before, text.bytes + first, q->begin - first) &&
                  MW_APPEND(&before, json_string_value(q->typed), json_string_length(q->typed));
    json_t *string = stored ? json_stringn_nocheck(before.at, before.count) : NULL;
    free(before.at);
    return string;
}

json_t *lsp_context(lsp *l, const ask_question *q, bool is_short) {
    mw_text text = lsp_text(q->file);
    size_t after = text.length - q->end;
    json_t *fields = lsp_fields(l);
    api_set(fields, "prompt", text_before(l, q));
    api_set(fields, "suffix",
            json_stringn_nocheck(text.bytes + q->end, after > COPIED_BYTES
                                                          ? COPIED_BYTES + after % COPIED_BYTES
                                                          : after));
    api_set(fields, "filename", json_string_nocheck(q->file->buffer.name));
    if (json_is_string(q->file->language))
        json_object_set(fields, "language", q->file->language);
    double window =
        api_get(fields, "window") ? json_number_value(api_get(fields, "window")) : EDITOR_WINDOW;
    api_set(fields, "window", json_real(is_short ? fmin(window, SHORT_WINDOW) : window));
    if (!is_short)
        json_object_set(fields, "input_extra", snippets_at(l, q->file, q->begin));
    return fields;
}

/* ---- What has been read ---- */

/* The place of the prompt that shares most with this one. */
static size_t closest(const lsp *l, const mw_tokens *prompt, size_t *shared) {
    size_t best = 0;
    *shared = 0;
    for (size_t i = 0; i < LSP_PLACES; i++) {
        size_t own =
            mw_common_tokens(l->prompts[i].at, l->prompts[i].count, prompt->at, prompt->count);
        best = own > *shared ? i : best;
        *shared = MW_MAX(*shared, own);
    }
    return best;
}

bool lsp_is_unread(const lsp *l, const mw_tokens *prompt) {
    size_t shared;
    closest(l, prompt, &shared);
    return prompt->count - shared > FEW_TOKENS && !lsp_setting(l, "url");
}

void lsp_note_read(lsp *l, const mw_tokens *prompt) {
    size_t shared, at = closest(l, prompt, &shared);
    at = shared + FEW_TOKENS >= l->prompts[at].count && shared ? at : LSP_PLACES - 1;
    mw_tokens own = l->prompts[at];
    own.count = 0;
    if (MW_RESERVE(&own, prompt->count))
        mw_copy(own.at, prompt->at, (own.count = prompt->count) * sizeof *own.at);
    memmove(l->prompts + 1, l->prompts, at * sizeof *l->prompts);
    l->prompts[0] = own;
}
