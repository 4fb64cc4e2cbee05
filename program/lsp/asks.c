#include "asks.h"

#include "items.h"
#include "text/characters.h"
#include "text/utf8.h"

enum {
    LINE,
    WORDS,
    PARTS
};

enum {
    /* More than any window holds. Its start moves in steps, so that a very long line's does too. */
    COPIED_BYTES = 1 << 16,
    ALTERNATIVES = 3,
    WORD_COUNT = 8,
    WORD_BUDGET = 16
};

struct ask {
    lsp *server;
    ask_kind kind;
    json_t *id, *uri, *fields;
    lsp_target target;
    bool wants_words, started, dropped;
    api_call calls[PARTS];
    scheduler_request requests[PARTS]; /* apart, so that the line does not fail with the words */
    size_t running;
};

static void free_ask(ask *a) {
    for (size_t i = 0; i < PARTS; i++) {
        scheduler_request_release(&a->requests[i]);
        api_call_release(&a->calls[i]);
    }
    json_decref(a->id);
    json_decref(a->uri);
    json_decref(a->fields);
    json_decref(a->target.range);
    json_decref(a->target.lead);
    free(a);
}

static void drop(lsp *l, size_t kind, int code, const char *why) {
    ask *a = l->asks[kind];
    if (!a)
        return;
    l->asks[kind] = NULL;
    if (a->id)
        lsp_refuse(&l->writer, a->id, code, why);
    a->dropped = true;
    if (!a->running)
        free_ask(a);
}

void asks_drop(lsp *l, const json_t *id, const char *uri, int code) {
    for (size_t kind = 0; kind < ASK_KINDS; kind++) {
        ask *a = l->asks[kind];
        if (a && (!id || json_equal(a->id, id)) &&
            (!uri || !strcmp(json_string_value(a->uri), uri)))
            drop(l, kind, code, code == LSP_CANCELLED ? "cancelled" : "the file has changed");
    }
}

/* ---- Running ---- */

static const mw_result *result_of(const ask *a, size_t part) {
    const scheduler_request *request = &a->requests[part];
    bool done = request->samples.count && request->error.status == MW_OK;
    return done ? mw_job_result(request->samples.at->job) : NULL;
}

static void answer(ask *a) {
    lsp_writer *writer = &a->server->writer;
    const mw_result *line = result_of(a, LINE);
    if (!line)
        lsp_refuse(writer, a->id, LSP_REQUEST_FAILED, a->requests[LINE].error.message);
    else if (a->kind == ASK_INLINE)
        lsp_reply(writer, a->id, lsp_inline_items(a->target, line));
    else
        lsp_reply(writer, a->id, lsp_completion_list(a->target, line, result_of(a, WORDS)));
}

static void finish(ask *a) {
    if (!a->dropped)
        a->server->asks[a->kind] = NULL;
    if (!a->dropped && a->id)
        answer(a);
    free_ask(a);
}

static void on_end(scheduler_request *request) {
    ask *a = request->user;
    if (--a->running == 0)
        finish(a);
}

static bool has_left(scheduler_request *request) {
    return ((ask *)request->user)->dropped;
}

static mw_status submit(ask *a, size_t part) {
    static const scheduler_callbacks callbacks = {.has_left = has_left, .on_end = on_end};
    scheduler *s = &a->server->scheduler;
    scheduler_request *request = &a->requests[part];
    request->callbacks = &callbacks;
    request->user = a;
    MW_TRY(scheduler_prepare(s, &a->calls[part], (mw_asker){.since = mw_now()}, &request->error));
    MW_TRY(scheduler_add(request, &a->calls[part], 0, 1));
    MW_TRY(scheduler_submit(s, request));
    a->running++;
    return MW_OK;
}

/* On the very prompt that the line got, so that the two share rows. */
static bool ask_for_words(ask *a) {
    const mw_prompt *prompt = &a->calls[LINE].plan->setup.prompt;
    api_call *call = &a->calls[WORDS];
    *call = (api_call){.question = MW_SUGGEST, .settings = mw_settings_new(), .samples = 1};
    if (!call->settings || !MW_APPEND(&call->ids, prompt->ids.at, prompt->trunk) ||
        !MW_APPEND(&call->text, prompt->tail.at, prompt->tail.count))
        return false;
    const mw_settings *given = a->calls[LINE].settings;
    for (size_t i = 0; i < given->bans.ends.count; i++) {
        mw_text ban = mw_string_at(&given->bans, i);
        if (mw_settings_add_ban(call->settings, ban.bytes, ban.length, NULL) != MW_OK)
            return false;
    }
    call->settings->match = given->match;
    call->settings->count = WORD_COUNT;
    call->settings->budget = WORD_BUDGET;
    return submit(a, WORDS) == MW_OK;
}

static void start(ask *a) {
    lsp *l = a->server;
    mw_error *error = &a->requests[LINE].error;
    if (!l->model && l->load_error.status == MW_OK)
        return;
    a->started = true;
    if (!l->model)
        *error = l->load_error;
    else if (api_read_call(l->model, MW_INLINE, a->fields, &a->calls[LINE], error) == MW_OK &&
             submit(a, LINE) == MW_OK && a->wants_words)
        ask_for_words(a);
    if (!a->running)
        finish(a);
}

void asks_resume(lsp *l) {
    for (size_t kind = 0; kind < ASK_KINDS; kind++)
        if (l->asks[kind] && !l->asks[kind]->started)
            start(l->asks[kind]);
}

/* ---- Making one ---- */

/* The text up to `begin` and then `typed` come before the cursor, and that from `end` after it. */
static json_t *fields_for(lsp *l, const lsp_file *file, size_t begin, mw_text typed, size_t end) {
    mw_text text = lsp_text(file);
    size_t first = begin > COPIED_BYTES ? (begin / COPIED_BYTES - 1) * COPIED_BYTES : 0;
    while (first < begin && mw_is_continuation(text.bytes[first]))
        first++;
    first += first ? 0 : mw_utf8_mark(text.bytes, begin);
    mw_bytes before = {0};
    json_t *fields = json_object();
    json_object_update(fields, (json_t *)l->defaults);
    json_object_update(fields, l->settings);
    if (MW_RESERVE(&before, 1) && MW_APPEND(&before, text.bytes + first, begin - first) &&
        MW_APPEND(&before, typed.bytes, typed.length))
        api_set(fields, "prompt", json_stringn_nocheck(before.at, before.count));
    free(before.at);
    api_set(fields, "suffix",
            json_stringn_nocheck(text.bytes + end, MW_MIN(text.length - end, COPIED_BYTES)));
    lsp_choose_snippets(&l->snippets, &l->files, file, begin);
    json_object_set(fields, "input_extra", l->snippets.chosen);
    return fields;
}

static ask *new_ask(lsp *l, ask_kind kind, json_t *id, const lsp_file *file) {
    drop(l, kind, LSP_CANCELLED, "a newer request has replaced this one");
    drop(l, ASK_AHEAD, LSP_CANCELLED, "");
    ask *a = l->asks[kind] = calloc(1, sizeof *a);
    if (a)
        *a = (ask){.server = l, .kind = kind, .id = json_incref(id), .uri = json_string(file->uri)};
    else if (id)
        lsp_refuse(&l->writer, id, LSP_REQUEST_FAILED, "out of memory");
    return a;
}

void ask_ahead(lsp *l, const lsp_file *file, size_t cursor) {
    ask *a = file->lost ? NULL : new_ask(l, ASK_AHEAD, NULL, file);
    if (!a)
        return;
    a->fields = fields_for(l, file, cursor, (mw_text){0}, cursor);
    start(a);
}

/* From `back` units before the position, up to it. */
static json_t *range_before(const json_t *position, size_t back) {
    json_t *range = json_object(), *start = json_deep_copy(position);
    double character = json_number_value(api_get(position, "character"));
    api_set_count(start, "character", (uint64_t)fmax(character - (double)back, 0));
    api_set(range, "start", start);
    api_set(range, "end", json_deep_copy(position));
    return range;
}

static void aim_completion(ask *a, const lsp_file *file, const json_t *position, size_t cursor) {
    mw_text text = lsp_text(file);
    size_t begin = cursor;
    while (begin > 0 && cursor - begin < 256 && mw_is_letter(mw_character_before(text, begin).code))
        begin -= mw_character_before(text, begin).length;
    mw_text word = mw_part(text, begin, cursor);
    a->target = (lsp_target){range_before(position, lsp_units(&a->server->files, word)),
                             api_string(word.bytes, word.length)};
    a->fields = fields_for(a->server, file, cursor, (mw_text){0}, cursor);
    api_set(a->fields, "block", json_false());
    a->wants_words = cursor == text.length || !mw_is_letter(mw_character_at(text, cursor).code);
}

/* While a menu has an entry selected, the suggestion must go on from that entry. */
static void aim_inline(ask *a, const lsp_file *file, const json_t *parameters, size_t cursor) {
    lsp *l = a->server;
    const json_t *context = api_get(parameters, "context");
    const json_t *selected = api_get(context, "selectedCompletionInfo");
    json_t *range = api_get(selected, "range"), *lead = api_get(selected, "text");
    size_t begin = 0, end = 0;
    if (json_is_string(lead) &&
        lsp_offset(&l->files, lsp_text(file), api_get(range, "start"), &begin) &&
        lsp_offset(&l->files, lsp_text(file), api_get(range, "end"), &end) && begin <= end) {
        a->target = (lsp_target){json_incref(range), json_incref(lead)};
    } else {
        a->target = (lsp_target){range_before(api_get(parameters, "position"), 0), json_string("")};
        begin = end = cursor;
    }
    mw_text typed = {json_string_value(a->target.lead), json_string_length(a->target.lead)};
    a->fields = fields_for(l, file, begin, typed, end);
    bool invoked = json_number_value(api_get(context, "triggerKind")) == 1;
    if (invoked && !api_get(a->fields, "count") && !api_get(l->defaults, "url"))
        api_set_count(a->fields, "count", ALTERNATIVES);
}

void ask_for_request(lsp *l, ask_kind kind, json_t *id, const json_t *parameters) {
    const json_t *position = api_get(parameters, "position");
    const char *uri = json_string_value(api_get(api_get(parameters, "textDocument"), "uri"));
    const lsp_file *file = lsp_find_file(&l->files, uri);
    size_t cursor = 0;
    lsp_place place =
        lsp_offset(&l->files, file ? lsp_text(file) : (mw_text){"", 0}, position, &cursor);
    if (!uri || place == LSP_NO_POSITION) {
        lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS, "it needs a textDocument and a position");
        return;
    }
    if (!file || file->lost || place == LSP_PAST_THE_END) {
        lsp_reply(&l->writer, id, json_array());
        return;
    }
    ask *a = new_ask(l, kind, id, file);
    if (!a)
        return;
    if (kind == ASK_INLINE)
        aim_inline(a, file, parameters, cursor);
    else
        aim_completion(a, file, position, cursor);
    start(a);
}
