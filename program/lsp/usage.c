#include "usage.h"

#include "text/characters.h"

void lsp_note_offer(lsp_offer *offer, const buffer *file, size_t at, mw_text text) {
    bool is_new = offer->file != file || offer->at != at ||
                  !mw_same_text(text, (mw_text){offer->text.at, offer->text.count});
    offer->shown += is_new;
    offer->text.count = 0;
    offer->file = MW_APPEND(&offer->text, text.bytes, text.length) ? file : NULL;
    offer->at = at;
}

void lsp_note_wait(lsp_usage *usage, double seconds, bool needed_pass) {
    usage->without_pass += !needed_pass;
    usage->waits[usage->requests++ % LSP_KEPT_WAITS] = seconds;
}

/* A word of a suggestion counts as taking it. One key that only agrees with it does not. */
void lsp_note_change(lsp_usage *usage, const buffer *file, replacement r) {
    lsp_offer *suggestion = &usage->suggestion, *edit = &usage->edit;
    mw_text text = buffer_text(file);
    size_t length = MW_MIN(mw_line_end(r.with, 0), suggestion->text.count);
    suggestion->taken += suggestion->file == file && r.begin == suggestion->at &&
                         r.with.length > 1 && length &&
                         !memcmp(r.with.bytes, suggestion->text.at, length);
    edit->taken += edit->file == file && edit->at <= text.length &&
                   mw_same_text(mw_part(text, edit->at, mw_line_end(text, edit->at)),
                                (mw_text){edit->text.at, edit->text.count});
    suggestion->file = edit->file = NULL;
}

static int by_size(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

json_t *lsp_usage_json(const lsp_usage *usage) {
    double waits[LSP_KEPT_WAITS];
    size_t count = MW_MIN(usage->requests, (size_t)LSP_KEPT_WAITS);
    memcpy(waits, usage->waits, sizeof waits);
    qsort(waits, count, sizeof *waits, by_size);
    json_t *all = json_object();
    api_set_count(all, "requests", usage->requests);
    api_set_count(all, "without_pass", usage->without_pass);
    api_set_count(all, "tokens", usage->tokens);
    api_set_count(all, "shown", usage->suggestion.shown);
    api_set_count(all, "taken", usage->suggestion.taken);
    api_set_count(all, "edits_shown", usage->edit.shown);
    api_set_count(all, "edits_taken", usage->edit.taken);
    api_set(all, "median_wait_ms", json_real(1000 * waits[count / 2]));
    api_set(all, "p95_wait_ms", json_real(1000 * waits[count * 95 / 100]));
    return all;
}

void lsp_usage_release(lsp_usage *usage) {
    free(usage->suggestion.text.at);
    free(usage->edit.text.at);
}
