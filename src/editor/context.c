#include "editor/context.h"

#include "text/characters.h"
#include "text/fim.h"
#include "text/utf8.h"

enum {
    /* More than any window holds. The far ends move in steps, so that they can stay cached. */
    COPIED_BYTES = 1 << 16,
    /* Tokens before the cursor. This is less than `inline` takes, since snippets come on top, and
     * the engine's cache must hold several places. */
    USUAL_WINDOW = 1024,
    /* It is read in about a tenth of a second, and saves nearly as many keys. */
    SHORT_WINDOW = 192
};

static const mw_snippets *snippets_at(mw_editor *editor, const mw_buffer *buffer, size_t cursor) {
    bool is_new;
    mw_place *place = mw_places_visit(&editor->places, buffer, cursor, &is_new);
    if (!is_new)
        return &place->snippets;
    bool fills_in = mw_has_fim(editor->scheduler.session->vocab) &&
                    editor->settings.fim_placement != MW_FIM_OFF;
    mw_buffer_list open =
        mw_workspace_neighbours(&editor->workspace, &editor->buffers, buffer, fills_in);
    if (fills_in)
        mw_add_similar_snippets(&place->snippets, open, buffer, cursor);
    mw_add_recent_snippets(&place->snippets, open, buffer, cursor);
    free(open.at);
    return &place->snippets;
}

/* A notebook is one file, so its cells keep their secrets from each other no more than lines do. */
static bool append_earlier_cells(const mw_editor *editor, const mw_buffer *own, mw_bytes *text) {
    for (size_t i = 0; i < own->earlier_cells.ends.count; i++) {
        const mw_buffer *cell =
            mw_buffers_find(&editor->buffers, mw_string_at(&own->earlier_cells, i));
        if (!cell || !cell->text.count || cell->text.count > COPIED_BYTES)
            continue;
        if (!MW_APPEND(text, cell->text.at, cell->text.count) || !MW_APPEND(text, "\n\n", 2))
            return false;
    }
    return true;
}

static mw_text text_before(mw_text text, size_t cursor) {
    size_t first = cursor > COPIED_BYTES ? (cursor / COPIED_BYTES - 1) * COPIED_BYTES : 0;
    if (!first)
        first = mw_utf8_mark(text.bytes, cursor);
    while (first < cursor && mw_is_continuation(text.bytes[first]))
        first++;
    return mw_part(text, first, cursor);
}

static mw_text text_after(mw_text text, size_t cursor) {
    size_t length = text.length - cursor;
    if (length > COPIED_BYTES)
        length = COPIED_BYTES + length % COPIED_BYTES;
    return mw_part(text, cursor, cursor + length);
}

mw_status mw_context_build(mw_context *context, mw_editor *editor, const mw_ghost_request *asked,
                           bool is_short, mw_error *error) {
    const mw_buffer *buffer = asked->buffer;
    mw_text before = text_before(mw_buffer_text(buffer), asked->begin);
    mw_text after = text_after(mw_buffer_text(buffer), asked->end);
    *context = (mw_context){.settings = editor->settings};
    MW_ALLOCATED(append_earlier_cells(editor, buffer, &context->before) &&
                     MW_APPEND(&context->before, before.bytes, before.length) &&
                     MW_APPEND(&context->before, asked->lead.bytes, asked->lead.length),
                 error);
    context->request = (mw_request){.size = sizeof(mw_request),
                                    .question = MW_INLINE,
                                    .settings = &context->settings,
                                    .text = context->before.at,
                                    .text_length = context->before.count,
                                    .suffix = after.bytes,
                                    .suffix_length = after.length,
                                    .project = mw_workspace_project(&editor->workspace),
                                    .filename = mw_string_text(buffer->name),
                                    .language = mw_string_text(buffer->language),
                                    .names = asked->names,
                                    .name_count = asked->name_count};
    if (!MW_WAS_SET(&context->settings, window))
        context->settings.window = USUAL_WINDOW;
    if (is_short) {
        context->settings.window = fmin(context->settings.window, SHORT_WINDOW);
    } else {
        const mw_snippets *snippets = snippets_at(editor, buffer, asked->begin);
        context->request.snippets = snippets->at;
        context->request.snippet_count = snippets->count;
    }
    return MW_OK;
}

void mw_context_release(mw_context *context) {
    free(context->before.at);
}
