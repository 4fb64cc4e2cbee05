#include "editor/usage.h"

#include "text/characters.h"

void mw_note_offer(mw_offered *offer, const mw_buffer *buffer, size_t at, mw_text text) {
    if (offer->buffer != buffer || offer->at != at || !mw_same_text(text, mw_text_of(offer->text)))
        offer->shown++;
    offer->buffer = mw_set_bytes(&offer->text, text) ? buffer : NULL;
    offer->at = at;
}

void mw_note_wait(mw_editor_usage *usage, double seconds, bool needed_pass) {
    if (!needed_pass)
        usage->without_pass++;
    usage->waits[usage->requests++ % MW_KEPT_WAITS] = seconds;
}

/* A word of a suggestion counts as taking it. One key that only agrees with it does not. */
static bool takes_suggestion(const mw_offered *offer, mw_replacement r) {
    size_t length = MW_MIN(mw_line_end(r.with, 0), offer->text.count);
    return r.begin == offer->at && r.with.length > 1 && length &&
           !memcmp(r.with.bytes, offer->text.at, length);
}

void mw_note_change(mw_editor_usage *usage, const mw_buffer *buffer, mw_replacement r) {
    if (usage->suggestion.buffer == buffer && takes_suggestion(&usage->suggestion, r))
        usage->suggestion.taken++;
    usage->suggestion.buffer = NULL;
}

static int by_size(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double mw_wait_percentile(const mw_editor_usage *usage, size_t percent) {
    double waits[MW_KEPT_WAITS];
    size_t count = MW_MIN(usage->requests, (size_t)MW_KEPT_WAITS);
    memcpy(waits, usage->waits, sizeof waits);
    qsort(waits, count, sizeof *waits, by_size);
    return waits[count * percent / 100];
}

void mw_usage_release(mw_editor_usage *usage) {
    free(usage->suggestion.text.at);
}
