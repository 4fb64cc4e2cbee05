#include "completions.h"

#include "documents.h"
#include "positions.h"

/* The protocol's numbers. */
enum {
    TRIGGER_INVOKED = 1,
    ITEM_KIND_TEXT = 1
};

/* ---- Answers ---- */

/* Lines end in \n, which editors turn into the file's own line end. */
static json_t *text_of(const mw_ghost_request *request, mw_suggestion item) {
    mw_bytes whole = {0};
    bool stored = MW_APPEND(&whole, request->lead.bytes, request->lead.length);
    for (size_t at = 0; stored && at < item.length; at++) {
        bool starts_crlf = at + 1 < item.length && !memcmp(item.text + at, "\r\n", 2);
        if (!starts_crlf)
            stored = MW_PUSH(&whole, item.text[at] == '\r' ? '\n' : item.text[at]);
    }
    json_t *string = stored ? api_string(whole.at, whole.count) : NULL;
    free(whole.at);
    return string;
}

static json_t *range_of(const lsp *l, const mw_ghost_request *request) {
    return lsp_range(l, mw_buffer_text(request->buffer), request->begin, request->end);
}

static json_t *inline_items(const lsp *l, const mw_ghost_answer *answer) {
    json_t *items = json_array();
    for (size_t i = 0; i < answer->count; i++) {
        json_t *item = json_object();
        api_set(item, "insertText", text_of(&answer->request, answer->items[i]));
        api_set(item, "range", range_of(l, &answer->request));
        json_array_append_new(items, item);
    }
    return items;
}

static json_t *menu(const lsp *l, const mw_ghost_answer *answer) {
    json_t *items = json_array(), *list = json_object();
    for (size_t i = 0; i < answer->count; i++) {
        json_t *item = json_object(), *edit = json_object();
        api_set(edit, "range", range_of(l, &answer->request));
        api_set(edit, "newText", text_of(&answer->request, answer->items[i]));
        json_object_set(item, "label", api_get(edit, "newText"));
        api_set(item, "textEdit", edit);
        api_set_count(item, "kind", ITEM_KIND_TEXT);
        api_set(item, "sortText", json_sprintf("%02zu", i));
        api_set(item, "detail", json_sprintf("%.0f%%", 100 * answer->items[i].probability));
        json_array_append_new(items, item);
    }
    api_set(list, "isIncomplete", json_true()); /* so that the editor asks again at each key */
    api_set(list, "items", items);
    return list;
}

/* Editors warn of an error, or throw their menu away, so an outdated request just gets no items. */
void lsp_send_answer(void *server, const mw_ghost_answer *answer) {
    lsp *l = server;
    json_t *id = l->open_ids[answer->request.kind];
    if (!id) /* it has been cancelled */
        return;
    if (answer->failure)
        lsp_refuse(&l->writer, id, LSP_REQUEST_FAILED, answer->failure->message);
    else if (answer->request.kind == MW_WORD_MENU)
        lsp_reply(&l->writer, id, menu(l, answer));
    else
        lsp_reply(&l->writer, id, inline_items(l, answer));
    l->open_ids[answer->request.kind] = NULL;
    json_decref(id);
}

/* ---- Requests ---- */

static void ask(lsp *l, json_t *id, mw_ghost_request request) {
    mw_ghost_end(&l->editor, request.kind, NULL);
    l->open_ids[request.kind] = json_incref(id);
    mw_ghost_ask(&l->editor, request);
}

/* While a menu has an entry selected, the suggestion must go on from that entry. */
static void read_selected_entry(const lsp *l, const json_t *selected, mw_ghost_request *request) {
    const json_t *text = api_get(selected, "text");
    size_t begin, end;
    if (!json_is_string(text) ||
        !lsp_offsets(l, mw_buffer_text(request->buffer), api_get(selected, "range"), &begin, &end))
        return;
    request->begin = begin;
    request->end = end;
    request->lead = (mw_text){json_string_value(text), json_string_length(text)};
}

void lsp_complete_inline(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *context = api_get(parameters, "context");
    lsp_cursor cursor;
    l->last_key = mw_now();
    if (!lsp_find_cursor(l, id, parameters, api_get(parameters, "position"), &cursor))
        return;
    if (!cursor.buffer) {
        lsp_reply(&l->writer, id, json_array());
        return;
    }
    mw_ghost_request request = {MW_GHOST_TEXT, cursor.buffer, cursor.offset, .end = cursor.offset};
    request.is_invoked = json_number_value(api_get(context, "triggerKind")) == TRIGGER_INVOKED;
    read_selected_entry(l, api_get(context, "selectedCompletionInfo"), &request);
    request.waits_for_lines = json_is_true(api_get(parameters, "waitForLines"));
    api_texts names = {0};
    mw_error error;
    if (api_get_texts(parameters, "names", &names, &error) == MW_OK) {
        request.names = names.all.at;
        request.name_count = names.all.count;
        ask(l, id, request);
    } else {
        lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS, error.message);
    }
    api_texts_release(&names);
}

/* An editor holds its menu until every server has answered, so this never waits for the model. */
void lsp_complete(lsp *l, json_t *id, const json_t *parameters) {
    bool is_loading = !l->model && l->load_error.status == MW_OK;
    lsp_cursor cursor;
    l->last_key = mw_now();
    if (!lsp_find_cursor(l, id, parameters, api_get(parameters, "position"), &cursor))
        return;
    if (!cursor.buffer || is_loading)
        lsp_reply(&l->writer, id, menu(l, &(mw_ghost_answer){0}));
    else
        ask(l, id,
            (mw_ghost_request){MW_WORD_MENU, cursor.buffer, cursor.offset, .end = cursor.offset});
}

void lsp_cancel(lsp *l, const json_t *parameters) {
    for (mw_ghost_kind kind = 0; kind < MW_GHOST_KINDS; kind++) {
        json_t *id = l->open_ids[kind];
        if (!json_equal(id, api_get(parameters, "id")))
            continue;
        lsp_refuse(&l->writer, id, LSP_CANCELLED, "cancelled");
        l->open_ids[kind] = NULL;
        json_decref(id);
        mw_ghost_end(&l->editor, kind, NULL);
    }
}
