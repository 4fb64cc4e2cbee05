#include "editor/edits/chance.h"

/* For a change within a line, and for lines that come or go. `bench/fit_edits.py` fits these on
 * real commits. */
static const double WEIGHTS[MW_SIGN_COUNT][2] = {
    [MW_SIGN_ALWAYS] = {-2.43, -1.22},        [MW_SIGN_EXAMPLES] = {0.64, 0.88},
    [MW_SIGN_REPEATED] = {-0.71, 0.39},       [MW_SIGN_LEFT_AGREES] = {0.79, 0.67},
    [MW_SIGN_RIGHT_AGREES] = {0.78, 0.20},    [MW_SIGN_LINE_AGREES] = {0.42, 1.77},
    [MW_SIGN_FITS_PATTERN] = {0.93, 0.56},    [MW_SIGN_RENAMES] = {0.24, 0.00},
    [MW_SIGN_INSERTS] = {-0.54, 0.00},        [MW_SIGN_ADDS_ARGUMENT] = {0.64, 0.00},
    [MW_SIGN_ADDS_LINES] = {0.00, -0.64},     [MW_SIGN_HAS_HOLES] = {-0.10, -0.85},
    [MW_SIGN_HAS_FREE_HOLE] = {-0.64, -0.13}, [MW_SIGN_OLD_LENGTH] = {0.37, 0.11},
    [MW_SIGN_OTHER_FILE] = {-0.46, 0.19},     [MW_SIGN_DISTANCE] = {-0.17, 0.04},
    [MW_SIGN_LINKED_ONCE] = {-1.06, 0.12},    [MW_SIGN_LINKED_AGAIN] = {-0.51, -0.08},
    [MW_SIGN_DECLINES] = {-1.24, -1.15},      [MW_SIGN_PASSED_OVER] = {-0.36, -0.28},
    [MW_SIGN_MATCHES] = {-0.43, -0.26},       [MW_SIGN_EXPECTED] = {1.89, 4.27},
    [MW_SIGN_EXAMPLES_HERE] = {0.57, 0.27},   [MW_SIGN_ONCE_A_FILE] = {-0.31, -1.33},
    [MW_SIGN_SHARED_WORDS] = {1.08, 0.00},    [MW_SIGN_SAME_EDGE] = {0.64, 0.00},
    [MW_SIGN_ANY_NEIGHBOUR] = {-0.32, 0.24},  [MW_SIGN_NEXT_LINE] = {0.40, -1.53},
    [MW_SIGN_NEW_LENGTH] = {-0.15, -0.57},    [MW_SIGN_NEWER_LESSONS] = {-0.84, -0.76},
    [MW_SIGN_EDITED_LINE] = {-3.36, -1.49},   [MW_SIGN_NEARER_PLACES] = {0.13, -0.24},
    [MW_SIGN_IS_OF_LINES] = {0.00, -1.22},    [MW_SIGN_FILE_WAS_LEFT] = {-3.60, -2.16},
};

/* A wrong proposal costs more attention than a right one saves, so it must be likely. */
#define LEAST_CHANCE 0.75

/* More than these say nothing new. */
enum {
    COUNTED_NEIGHBOURS = 6,
    COUNTED_LETTERS = 24,
    FITTING_NEIGHBOURS = 3,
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

static double share_of_words(mw_text line, mw_text other) {
    double words = 0, shared = 0;
    while (line.length) {
        mw_text word = mw_take_lexeme(&line, false);
        if (!mw_letters_in(word))
            continue;
        words++;
        if (memmem(other.bytes, other.length, word.bytes, word.length))
            shared++;
    }
    return shared / fmax(words, 1);
}

/* How a changed line as a whole compares with the example's. */
static void note_signs_of_line(const mw_site *site, mw_text text, double signs[MW_SIGN_COUNT]) {
    const mw_change *c = &site->example->change;
    mw_text line = mw_line_at(text, site->line);
    mw_text theirs = {c->left.bytes, c->left.length + c->old.length + c->right.length};
    bool starts = mw_is_blank_line(mw_part(text, site->line, site->begin)),
         ends = site->end == site->line + line.length;
    bool they_start = mw_is_blank_line(c->left), they_end = !c->right.length;
    signs[MW_SIGN_SHARED_WORDS] = share_of_words(line, theirs);
    signs[MW_SIGN_SAME_EDGE] = (starts && they_start) || (ends && they_end);
}

static bool is_in_hunk(const mw_buffer *file, size_t line) {
    for (size_t i = 0; i < file->recent.hunks.count; i++)
        if (line >= file->recent.hunks.at[i].begin && line < file->recent.hunks.at[i].end)
            return true;
    return false;
}

/* In which files the examples are. */
static void note_signs_of_files(const mw_lesson *lesson, const mw_buffer *file,
                                double signs[MW_SIGN_COUNT]) {
    size_t here = 0;
    bool has_two_in_one = false;
    for (size_t i = 0; i < lesson->count; i++) {
        const mw_buffer *own = lesson->examples[i]->file;
        if (own == file)
            here++;
        has_two_in_one |= i > 0 && own == lesson->examples[i - 1]->file;
    }
    signs[MW_SIGN_EXAMPLES_HERE] = log1p((double)here);
    signs[MW_SIGN_ONCE_A_FILE] = lesson->count > 1 && here && !has_two_in_one;
}

void mw_note_signs_of_site(const mw_site *site, const mw_buffer *file, size_t lines, size_t nearer,
                           double signs[MW_SIGN_COUNT]) {
    const mw_lesson *lesson = site->lesson;
    const mw_change *c = &site->example->change;
    mw_agreement with = site->with, shared = mw_agreement_of_examples(lesson);
    bool is_repeated = lesson->count > 1;
    signs[MW_SIGN_ALWAYS] = 1;
    signs[MW_SIGN_IS_OF_LINES] = c->kind != MW_CHANGES_LINE;
    signs[MW_SIGN_EXAMPLES] = log((double)lesson->count);
    signs[MW_SIGN_REPEATED] = is_repeated;
    signs[MW_SIGN_LEFT_AGREES] = log_count(with.left, COUNTED_NEIGHBOURS);
    signs[MW_SIGN_RIGHT_AGREES] = log_count(with.right, COUNTED_NEIGHBOURS);
    signs[MW_SIGN_LINE_AGREES] = with.is_whole;
    signs[MW_SIGN_FITS_PATTERN] = is_repeated &&
                                  with.left >= MW_MIN(shared.left, FITTING_NEIGHBOURS) &&
                                  with.right >= MW_MIN(shared.right, FITTING_NEIGHBOURS);
    signs[MW_SIGN_RENAMES] = c->is_rename;
    signs[MW_SIGN_INSERTS] = c->kind == MW_CHANGES_LINE && !c->old.length;
    signs[MW_SIGN_ADDS_ARGUMENT] = c->call.length > 0;
    signs[MW_SIGN_ADDS_LINES] = c->kind == MW_ADDS_LINES;
    signs[MW_SIGN_HAS_HOLES] = lesson->holes.count > 0;
    signs[MW_SIGN_HAS_FREE_HOLE] = has_free_hole(lesson);
    signs[MW_SIGN_OLD_LENGTH] =
        log_count(mw_trimmed(c->old).length + c->call.length, COUNTED_LETTERS);
    signs[MW_SIGN_NEW_LENGTH] = log_count(mw_trimmed(c->new).length, COUNTED_LETTERS);
    signs[MW_SIGN_ANY_NEIGHBOUR] = is_repeated && !shared.left && !shared.right;
    signs[MW_SIGN_NEARER_PLACES] = log1p((double)nearer);
    signs[MW_SIGN_NEXT_LINE] = lines <= 1;
    signs[MW_SIGN_EDITED_LINE] = is_in_hunk(file, site->line);
    note_signs_of_files(lesson, file, signs);
    signs[MW_SIGN_FILE_WAS_LEFT] = lines == SIZE_MAX && signs[MW_SIGN_EXAMPLES_HERE];
    if (c->kind == MW_CHANGES_LINE)
        note_signs_of_line(site, mw_buffer_text(file), signs);
    signs[MW_SIGN_OTHER_FILE] = lines == SIZE_MAX;
    signs[MW_SIGN_DISTANCE] = lines == SIZE_MAX ? 0 : log1p((double)lines);
}

void mw_note_signs_of_search(mw_evidence evidence, double signs[MW_SIGN_COUNT]) {
    bool is_repeated = signs[MW_SIGN_REPEATED] > 0;
    /* After a few examples, the first place in a fresh file is as good as near. */
    bool is_near = signs[MW_SIGN_DISTANCE] <= log1p(NEARBY_LINES);
    if (signs[MW_SIGN_OTHER_FILE])
        is_near = signs[MW_SIGN_EXAMPLES] > log(2) && !signs[MW_SIGN_FILE_WAS_LEFT] &&
                  evidence.matches == 1;
    bool is_specific = !signs[MW_SIGN_ANY_NEIGHBOUR] ||
                       (signs[MW_SIGN_OLD_LENGTH] && !signs[MW_SIGN_HAS_FREE_HOLE]);
    bool has_doubt = evidence.newer_lessons || evidence.declines || evidence.passed_over ||
                     signs[MW_SIGN_ONCE_A_FILE];
    signs[MW_SIGN_LINKED_ONCE] = evidence.is_linked && !is_repeated;
    signs[MW_SIGN_LINKED_AGAIN] = evidence.is_linked && is_repeated;
    signs[MW_SIGN_NEWER_LESSONS] = log1p((double)evidence.newer_lessons);
    signs[MW_SIGN_DECLINES] = log1p((double)evidence.declines);
    signs[MW_SIGN_PASSED_OVER] = log1p((double)evidence.passed_over);
    signs[MW_SIGN_MATCHES] = log((double)evidence.matches);
    signs[MW_SIGN_EXPECTED] = signs[MW_SIGN_FITS_PATTERN] && is_specific && is_near && !has_doubt;
}

double mw_chance_of(const double signs[MW_SIGN_COUNT]) {
    size_t column = signs[MW_SIGN_IS_OF_LINES] ? 1 : 0;
    double sum = 0;
    for (size_t i = 0; i < MW_SIGN_COUNT; i++)
        sum += WEIGHTS[i][column] * signs[i];
    return 1 / (1 + exp(-sum));
}

bool mw_is_likely(const double signs[MW_SIGN_COUNT]) {
    return mw_chance_of(signs) >= LEAST_CHANCE;
}
