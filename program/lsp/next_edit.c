#include "next_edit.h"

#include "asks.h"
#include "project.h"
#include "text/characters.h"
#include "text/utf8.h"

/* Editors ask for code actions at every move of the cursor. */
static uint64_t hash_of(const lsp *l, const lsp_file *file, size_t cursor) {
    return mw_mix(mw_mix(l->files.clock, (uintptr_t)file), mw_line_start(lsp_text(file), cursor));
}

/* ---- The edit ---- */

static lsp_file *file_of(const lsp *l, const buffer *b) {
    size_t i = 0;
    while (&l->files.all.at[i]->buffer != b)
        i++;
    return l->files.all.at[i];
}

static bool is_in_word(mw_bytes line, size_t at) {
    return at && at < line.count && mw_is_word_byte((unsigned char)line.at[at - 1]) &&
           mw_is_word_byte((unsigned char)line.at[at]);
}

/* The whole words that differ. It names the version, so that no editor applies it to another. */
static json_t *edit_for(const lsp *l, const proposal *p) {
    const lsp_file *file = file_of(l, p->file);
    size_t begin = p->same, old_end = p->old.count, new_end = p->new.count;
    while (is_in_word(p->old, begin) || is_in_word(p->new, begin))
        begin--;
    while (old_end > begin && new_end > begin && p->old.at[old_end - 1] == p->new.at[new_end - 1])
        old_end--, new_end--;
    while (is_in_word(p->old, old_end) || is_in_word(p->new, new_end))
        old_end++, new_end++;
    return json_pack("{sosos{sssO?}}", "text", api_string(p->new.at + begin, new_end - begin),
                     "range",
                     lsp_range(&l->files, lsp_text(file), p->line + begin, p->line + old_end),
                     "textDocument", "uri", file->uri, "version", file->version);
}

static json_t *actions_for(json_t *edit) {
    json_t *change =
        json_pack("{sOs[{sOsO}]}", "textDocument", api_get(edit, "textDocument"), "edits", "range",
                  api_get(edit, "range"), "newText", api_get(edit, "text"));
    json_int_t line = json_integer_value(api_get(api_get(api_get(edit, "range"), "start"), "line"));
    const char *name =
        strrchr(json_string_value(api_get(api_get(edit, "textDocument"), "uri")), '/') + 1;
    return json_pack(
        "[{sosss{s[o]}}{sssss{ssss}}]", "title",
        json_sprintf("Make the same change in %s, line %lld", name, (long long)line + 1), "kind",
        "refactor.rewrite", "edit", "documentChanges", change, "title", "Do not make that change",
        "kind", "refactor.rewrite", "command", "title", "Decline", "command", "midword.decline");
}

static json_t *result_for(ask_kind kind, json_t *edit) {
    if (kind == ASK_ACTION)
        return edit ? actions_for(edit) : json_array();
    return json_pack("{s[O*]}", "edits", edit);
}

/* ---- Asking the model ---- */

static void begin(ask *a) {
    buffers all = lsp_buffers(a->server, a->question.file, true);
    find_proposals(all, &a->question.file->buffer, a->question.begin, &a->proposals);
    free(all.at);
    for (size_t part = 0; part < 2 * a->proposals.count; part++)
        if (ask_prepare(a, part, MW_SCORE,
                        proposal_question(&a->proposals.at[part / 2], part % 2)) == MW_OK)
            ask_submit(a, part);
}

static void answer(ask *a) {
    lsp *l = a->server;
    for (size_t i = 0; i < a->proposals.count; i++)
        if (ask_result(a, 2 * i) && ask_result(a, 2 * i + 1))
            score_proposal(&a->proposals.at[i], ask_result(a, 2 * i)->logprob,
                           ask_result(a, 2 * i + 1)->logprob);
    const proposal *best = best_proposal(&a->proposals);
    json_decref(l->edit);
    l->edit = best ? edit_for(l, best) : NULL;
    l->edit_question = hash_of(l, a->question.file, a->question.begin);
    if (best) {
        l->edit_key = best->key;
        lsp_note_offer(&l->usage.edit, best->file, best->line,
                       (mw_text){best->new.at, best->new.count});
    }
    lsp_reply(&l->writer, a->question.id, result_for(a->question.kind, l->edit));
}

static json_t *no_edits(void) {
    return result_for(ASK_EDIT, NULL);
}

void lsp_propose_edit(lsp *l, json_t *id, ask_kind kind, lsp_file *file, size_t cursor) {
    static const ask_type edit = {begin, answer, no_edits}, action = {begin, answer, json_array};
    if (!file || !l->model || hash_of(l, file, cursor) == l->edit_question)
        lsp_reply(&l->writer, id, result_for(kind, file && l->model ? l->edit : NULL));
    else
        asks_add(l, (ask_question){kind == ASK_EDIT ? &edit : &action, kind, id, file,
                                   .begin = cursor, cursor});
}

void lsp_decline_edit(lsp *l) {
    lsp_file *file = lsp_find_file(
        &l->files, json_string_value(api_get(api_get(l->edit, "textDocument"), "uri")));
    if (file)
        decline_proposal(&file->buffer, l->edit_key);
    json_decref(l->edit);
    l->edit = NULL;
    l->edit_question = 0;
    asks_drop_kind(l, ASK_EDIT);
    asks_drop_kind(l, ASK_ACTION);
}
