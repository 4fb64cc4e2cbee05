#include "edits.h"

#include "documents.h"
#include "positions.h"

static const mw_next_edit *edit_at(lsp *l, lsp_cursor cursor, bool in_other_files) {
    return cursor.buffer
               ? mw_find_next_edit(&l->editor, cursor.buffer, cursor.offset, in_other_files)
               : NULL;
}

/* It names the version, so that no editor applies the edit to another. */
static json_t *document_of(const mw_buffer *buffer) {
    json_t *document = json_object();
    api_set(document, "uri",
            buffer->is_closed ? lsp_uri_of(buffer->path)
                              : api_string(buffer->id, strlen(buffer->id)));
    api_set(document, "version", buffer->has_version ? json_integer(buffer->version) : json_null());
    return document;
}

static json_t *text_edit(const lsp *l, const mw_buffer *buffer, mw_replacement edit,
                         const char *text_field) {
    json_t *made = json_object();
    api_set(made, text_field, api_string(edit.with.bytes, edit.with.length));
    api_set(made, "range", lsp_range(l, mw_buffer_text(buffer), edit.begin, edit.end));
    return made;
}

/* Its `parts` are for an editor that draws the difference. */
static json_t *inline_edit(const lsp *l, const mw_next_edit *edit) {
    const mw_buffer *buffer = edit->proposal->buffer;
    json_t *own = text_edit(l, buffer, edit->whole, "text"), *parts = json_array();
    for (size_t i = 0; i < edit->proposal->count; i++)
        json_array_append_new(parts, text_edit(l, buffer, edit->parts[i], "text"));
    api_set(own, "textDocument", document_of(buffer));
    api_set(own, "parts", parts);
    return own;
}

/* Most clients take any edit to be for the file that they asked about. */
void lsp_propose_edit(lsp *l, json_t *id, const json_t *parameters) {
    lsp_cursor cursor;
    if (!lsp_find_cursor(l, id, parameters, api_get(parameters, "position"), &cursor))
        return;
    const mw_next_edit *edit = edit_at(l, cursor, json_is_true(api_get(parameters, "otherFiles")));
    json_t *edits = json_array();
    if (edit)
        json_array_append_new(edits, inline_edit(l, edit));
    lsp_reply(&l->writer, id, json_pack("{so}", "edits", edits));
}

static json_t *action_to_take(const lsp *l, const mw_next_edit *edit) {
    json_t *own = text_edit(l, edit->proposal->buffer, edit->whole, "newText"),
           *action = json_object();
    json_int_t line = json_integer_value(api_get(api_get(api_get(own, "range"), "start"), "line"));
    const char *slash = strrchr(edit->proposal->buffer->id, '/');
    api_set(action, "title",
            json_sprintf("Make the same change in %s, line %lld",
                         slash ? slash + 1 : edit->proposal->buffer->id, (long long)line + 1));
    api_set_text(action, "kind", "refactor.rewrite");
    api_set(action, "edit",
            json_pack("{s[{sos[o]}]}", "documentChanges", "textDocument",
                      document_of(edit->proposal->buffer), "edits", own));
    return action;
}

static json_t *action_to_decline(void) {
    return json_pack("{sssss{ssss}}", "title", "Do not make that change", "kind",
                     "refactor.rewrite", "command", "title", "Decline", "command",
                     "midword.decline");
}

void lsp_list_actions(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *only = api_get(api_get(parameters, "context"), "only");
    bool is_wanted = !only || api_lists(only, "refactor") || api_lists(only, "refactor.rewrite");
    lsp_cursor cursor;
    if (!lsp_find_cursor(l, id, parameters, api_get(api_get(parameters, "range"), "start"),
                         &cursor))
        return;
    const mw_next_edit *edit = is_wanted ? edit_at(l, cursor, true) : NULL;
    json_t *actions = json_array();
    if (edit) {
        json_array_append_new(actions, action_to_take(l, edit));
        json_array_append_new(actions, action_to_decline());
    }
    lsp_reply(&l->writer, id, actions);
}
