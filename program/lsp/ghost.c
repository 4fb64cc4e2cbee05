#include "ghost.h"

#include "context.h"
#include "project.h"
#include "text/characters.h"

enum {
    LINE,
    WORDS
};

enum {
    ALTERNATIVES = 3,
    WORD_COUNT = 8,
    WORD_BUDGET = 16
};

static const mw_prompt *prompt_of(const ask *a) {
    return &a->calls[LINE].plan->setup.prompt;
}

/* ---- Asking ---- */

/* Someone who asks by hand wants the best guess, however unsure. */
static mw_status prepare_line(ask *a, bool is_short) {
    json_t *fields = lsp_context(a->server, &a->question, is_short);
    if (a->question.kind == ASK_COMPLETION)
        api_set(fields, "block", json_false());
    if (a->question.is_invoked)
        api_set_count(fields, "min_confidence", 0);
    if (a->question.is_invoked && !api_get(fields, "count") && !api_get(fields, "url"))
        api_set_count(fields, "count", ALTERNATIVES);
    a->is_short = is_short;
    return ask_prepare(a, LINE, MW_INLINE, fields);
}

static void begin_reading(ask *a) {
    if (prepare_line(a, false) == MW_OK)
        ask_submit(a, LINE);
}

static void note_read(ask *a) {
    const mw_result *line = ask_result(a, LINE);
    if (line && !a->is_short && line->finish != MW_FINISH_DEADLINE)
        lsp_note_read(a->server, &prompt_of(a)->ids);
}

static const ask_type READ = {begin_reading, note_read, NULL};

/* After a jump, a short window answers, and the long one is read when there is time. */
static void begin_line(ask *a) {
    ask_question read = {&READ, ASK_READ, .file = a->question.file, a->question.begin,
                         a->question.begin};
    lsp_update_project(a->server, a->question.file);
    if (prepare_line(a, false) != MW_OK)
        return;
    if (lsp_is_unread(a->server, &prompt_of(a)->ids)) {
        asks_add(a->server, read);
        if (prepare_line(a, true) != MW_OK)
            return;
    }
    ask_submit(a, LINE);
}

/* On the very prompt that the line got, so that the two share rows. */
static void begin_menu(ask *a) {
    mw_text text = lsp_text(a->question.file);
    begin_line(a);
    if (!a->running || (a->question.end < text.length &&
                        mw_is_letter(mw_character_at(text, a->question.end).code)))
        return;
    const mw_prompt *prompt = prompt_of(a);
    json_t *all = lsp_context(a->server, &a->question, true);
    json_t *fields = json_pack("{sisiso}", "count", WORD_COUNT, "budget", WORD_BUDGET, "prompt_ids",
                               api_ids(prompt->ids.at, prompt->trunk));
    api_set(fields, "prompt", json_stringn_nocheck(prompt->tail.at, prompt->tail.count));
    for (const char *const *name =
             (const char *const[]){"ban", "match", "repeats", "filename", NULL};
         *name; name++)
        if (api_get(all, *name))
            json_object_set(fields, *name, api_get(all, *name));
    json_decref(all);
    if (ask_prepare(a, WORDS, MW_SUGGEST, fields) == MW_OK)
        ask_submit(a, WORDS);
}

/* ---- Answering ---- */

static const mw_result *line_or_refusal(ask *a) {
    note_read(a);
    if (!ask_result(a, LINE))
        lsp_refuse(&a->server->writer, a->question.id, LSP_REQUEST_FAILED,
                   a->requests[LINE].error.message);
    return ask_result(a, LINE);
}

static void answer_inline(ask *a) {
    lsp *l = a->server;
    const ask_question *q = &a->question;
    const mw_result *line = line_or_refusal(a);
    if (!line)
        return;
    lsp_target target = {lsp_range(&l->files, lsp_text(q->file), q->begin, q->end), q->typed};
    lsp_reply(&l->writer, q->id, lsp_inline_items(target, line, q->is_invoked));
    json_decref(target.range);
    lsp_note_wait(&l->usage, mw_now() - q->since, line->cost.passes > 0);
    if (line->text_length)
        lsp_note_offer(&l->usage.suggestion, &q->file->buffer, q->end,
                       (mw_text){line->text, line->text_length});
}

/* An item replaces the word that is being typed. */
static void answer_menu(ask *a) {
    const size_t longest_word = 256;
    const mw_result *line = line_or_refusal(a);
    mw_text text = lsp_text(a->question.file);
    size_t cursor = a->question.end, begin = cursor;
    if (!line)
        return;
    while (begin > 0 && cursor - begin < longest_word &&
           mw_is_letter(mw_character_before(text, begin).code))
        begin -= mw_character_before(text, begin).length;
    lsp_target target = {lsp_range(&a->server->files, text, begin, cursor),
                         api_string(text.bytes + begin, cursor - begin)};
    lsp_reply(&a->server->writer, a->question.id,
              lsp_completion_list(target, line, ask_result(a, WORDS)));
    json_decref(target.range);
    json_decref(target.lead);
}

static json_t *empty_menu(void) {
    return lsp_completion_list((lsp_target){0}, NULL, NULL);
}

static const ask_type INLINE = {begin_line, answer_inline, json_array};
static const ask_type MENU = {begin_menu, answer_menu, empty_menu};
static const ask_type AHEAD = {begin_line, note_read, NULL};

/* ---- Requests ---- */

void lsp_work_ahead(lsp *l, lsp_file *file, size_t cursor) {
    if (!file->lost)
        asks_add(l, (ask_question){&AHEAD, ASK_AHEAD, .file = file, cursor, cursor});
}

/* While a menu has an entry selected, the suggestion must go on from that entry. */
void lsp_complete_inline(lsp *l, json_t *id, lsp_file *file, size_t cursor, const json_t *context) {
    const json_t *selected = api_get(context, "selectedCompletionInfo"),
                 *range = api_get(selected, "range");
    ask_question q = {&INLINE,
                      ASK_INLINE,
                      id,
                      file,
                      .typed = api_get(selected, "text"),
                      .is_invoked = json_number_value(api_get(context, "triggerKind")) == 1};
    if (!file) {
        lsp_reply(&l->writer, id, json_array());
        return;
    }
    if (!json_is_string(q.typed) ||
        !lsp_offset(&l->files, lsp_text(file), api_get(range, "start"), &q.begin) ||
        !lsp_offset(&l->files, lsp_text(file), api_get(range, "end"), &q.end) || q.begin > q.end) {
        q.typed = NULL;
        q.begin = q.end = cursor;
    }
    asks_add(l, q);
}

/* An editor holds its menu until every server has answered, so this one never waits for the model.
 */
void lsp_complete(lsp *l, json_t *id, lsp_file *file, size_t cursor) {
    if (!file || (!l->model && l->load_error.status == MW_OK))
        lsp_reply(&l->writer, id, empty_menu());
    else
        asks_add(l, (ask_question){&MENU, ASK_COMPLETION, id, file, .begin = cursor, cursor});
}
