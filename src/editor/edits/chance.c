#include "editor/edits/chance.h"

/* `bench/fit_edits.py` fits these on real commits. */
static const double WEIGHTS[MW_SIGN_COUNT] = {
    [MW_SIGN_ALWAYS] = -1.83,         [MW_SIGN_EXAMPLES] = 1.24,      [MW_SIGN_REPEATED] = 0.00,
    [MW_SIGN_LEFT_AGREES] = 0.80,     [MW_SIGN_RIGHT_AGREES] = 0.83,  [MW_SIGN_LINE_AGREES] = 1.02,
    [MW_SIGN_BREAKS_PATTERN] = -0.80, [MW_SIGN_FITS_PATTERN] = 0.00,  [MW_SIGN_RENAMES] = 0.51,
    [MW_SIGN_INSERTS] = -0.53,        [MW_SIGN_ADDS_ARGUMENT] = 0.00, [MW_SIGN_ADDS_LINES] = -1.00,
    [MW_SIGN_DELETES_LINES] = 0.00,   [MW_SIGN_LINES_AGAIN] = 0.00,   [MW_SIGN_HAS_HOLES] = 0.00,
    [MW_SIGN_HAS_FREE_HOLE] = -1.00,  [MW_SIGN_OLD_LENGTH] = 0.34,    [MW_SIGN_OTHER_FILE] = -1.08,
    [MW_SIGN_DISTANCE] = -0.17,       [MW_SIGN_LINKED] = 0.00,        [MW_SIGN_AGE] = -1.06,
    [MW_SIGN_DECLINES] = -1.31,       [MW_SIGN_PASSED_OVER] = -0.18,  [MW_SIGN_MATCHES] = -0.25,
    [MW_SIGN_EXPECTED] = 0.00,        [MW_SIGN_USE] = 1.70,           [MW_SIGN_AGE_OF_USE] = -0.50,
};

/* A wrong proposal costs more attention than a right one saves, so it must be likely. */
#define LEAST_CHANCE 0.65

/* More than these say nothing new. */
enum {
    COUNTED_NEIGHBOURS = 6,
    COUNTED_LETTERS = 24,
    NEARBY_LINES = 20
};

static double log_count(size_t count, size_t most) {
    return log1p((double)MW_MIN(count, most));
}

static bool has_free_hole(const mw_lesson *lesson) {
    mw_text new = lesson->examples[0]->change.new;
    for (size_t i = 0; i < lesson->holes.count; i++) {
        mw_text word = lesson->holes.at[i].word;
        if (!new.length || !memmem(new.bytes, new.length, word.bytes, word.length))
            return true;
    }
    return false;
}

void mw_note_signs_of_site(const mw_site *site, size_t lines, double signs[MW_SIGN_COUNT]) {
    const mw_lesson *lesson = site->lesson;
    const mw_change *c = &site->example->change;
    mw_agreement with = site->with, shared = mw_agreement_of_examples(lesson);
    bool is_repeated = lesson->count > 1;
    signs[MW_SIGN_ALWAYS] = 1;
    signs[MW_SIGN_EXAMPLES] = log((double)lesson->count);
    signs[MW_SIGN_REPEATED] = is_repeated;
    signs[MW_SIGN_LEFT_AGREES] = log_count(with.left, COUNTED_NEIGHBOURS);
    signs[MW_SIGN_RIGHT_AGREES] = log_count(with.right, COUNTED_NEIGHBOURS);
    signs[MW_SIGN_LINE_AGREES] = with.is_whole;
    signs[MW_SIGN_BREAKS_PATTERN] = (shared.left && !with.left) || (shared.right && !with.right);
    signs[MW_SIGN_FITS_PATTERN] =
        is_repeated && with.left >= shared.left && with.right >= shared.right;
    signs[MW_SIGN_RENAMES] = c->is_rename;
    signs[MW_SIGN_INSERTS] = c->kind == MW_CHANGES_LINE && !c->old.length;
    signs[MW_SIGN_ADDS_ARGUMENT] = c->call.length > 0;
    signs[MW_SIGN_ADDS_LINES] = c->kind == MW_ADDS_LINES;
    signs[MW_SIGN_DELETES_LINES] = c->kind == MW_DELETES_LINES;
    signs[MW_SIGN_LINES_AGAIN] = c->kind != MW_CHANGES_LINE && is_repeated;
    signs[MW_SIGN_HAS_HOLES] = lesson->holes.count > 0;
    signs[MW_SIGN_HAS_FREE_HOLE] = has_free_hole(lesson);
    signs[MW_SIGN_OLD_LENGTH] =
        log_count(mw_trimmed(c->old).length + c->call.length, COUNTED_LETTERS);
    signs[MW_SIGN_OTHER_FILE] = lines == SIZE_MAX;
    signs[MW_SIGN_DISTANCE] = lines == SIZE_MAX ? 0 : log1p((double)lines);
}

void mw_note_signs_of_search(mw_evidence evidence, double signs[MW_SIGN_COUNT]) {
    signs[MW_SIGN_LINKED] = evidence.is_linked;
    signs[MW_SIGN_AGE] = log1p((double)evidence.age);
    signs[MW_SIGN_DECLINES] = log1p((double)evidence.declines);
    signs[MW_SIGN_PASSED_OVER] = log1p((double)evidence.passed_over);
    signs[MW_SIGN_MATCHES] = log((double)evidence.matches);
    bool has_doubt = evidence.age || evidence.declines || evidence.passed_over ||
                     signs[MW_SIGN_OTHER_FILE] || signs[MW_SIGN_BREAKS_PATTERN];
    signs[MW_SIGN_EXPECTED] =
        signs[MW_SIGN_REPEATED] && !has_doubt && signs[MW_SIGN_DISTANCE] <= log1p(NEARBY_LINES);
}

void mw_note_signs_of_use(mw_evidence evidence, double signs[MW_SIGN_COUNT]) {
    signs[MW_SIGN_USE] = 1;
    signs[MW_SIGN_AGE_OF_USE] = log1p((double)evidence.newer_lessons);
    signs[MW_SIGN_DECLINES] = log1p((double)evidence.declines);
}

double mw_chance_of(const double signs[MW_SIGN_COUNT]) {
    double sum = 0;
    for (size_t i = 0; i < MW_SIGN_COUNT; i++)
        sum += WEIGHTS[i] * signs[i];
    return 1 / (1 + exp(-sum));
}

bool mw_is_likely(const double signs[MW_SIGN_COUNT]) {
    return mw_chance_of(signs) >= LEAST_CHANCE;
}
