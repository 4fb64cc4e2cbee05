#include "editor/edits/sites.h"

enum {
    ENOUGH_LETTERS = 3, /* in the old text and its neighbours, to search for */
    COMPARED_EXAMPLES = 4
};

static const mw_change *pattern_of(const mw_lesson *lesson) {
    return &lesson->examples[0]->change;
}

/* ---- Agreement ---- */

static size_t agreeing_lines(mw_text a, mw_text b, size_t *letters) {
    a = mw_trimmed(a);
    b = mw_trimmed(b);
    size_t from_start = mw_count_agreeing(a, b, false, letters);
    return mw_same_text(a, b) ? from_start : from_start + mw_count_agreeing(a, b, true, letters);
}

static bool is_same_line(mw_text a, mw_text b) {
    return mw_same_text(mw_trimmed(a), mw_trimmed(b)) && mw_letters_in(a);
}

/* Adds the letters that agree on each side to `letters`. */
static mw_agreement agreement(const mw_change *c, mw_text left, mw_text right, size_t letters[2]) {
    if (c->kind != MW_CHANGES_LINE)
        return (mw_agreement){agreeing_lines(left, c->left, &letters[0]),
                              agreeing_lines(right, c->right, &letters[1]),
                              is_same_line(left, c->left) || is_same_line(right, c->right)};
    mw_agreement own = {.left = mw_count_agreeing(left, c->left, true, &letters[0]),
                        .right = mw_count_agreeing(right, c->right, false, &letters[1])};
    own.is_whole =
        mw_same_text(mw_trimmed(left), mw_trimmed(c->left)) && mw_same_text(right, c->right);
    return own;
}

mw_agreement mw_agreement_of_examples(const mw_lesson *lesson) {
    mw_agreement least = {0};
    for (size_t i = 1; i < lesson->count; i++) {
        const mw_change *other = &lesson->examples[i]->change;
        mw_agreement own = agreement(pattern_of(lesson), other->left, other->right, (size_t[2]){0});
        least.left = i > 1 ? MW_MIN(least.left, own.left) : own.left;
        least.right = i > 1 ? MW_MIN(least.right, own.right) : own.right;
    }
    return least;
}

static void keep_if_better(const mw_site *own, mw_site *best) {
    if (!best->example || own->with.left + own->with.right > best->with.left + best->with.right)
        *best = *own;
}

/* ---- Within a line ---- */

/* Whether the new text cannot be written, or stands there already, around the old or beside it. */
static bool is_made_or_unknown(const mw_site *site, mw_text text) {
    mw_bytes filled = {0};
    bool is_made = !mw_append_filled(&filled, pattern_of(site->lesson)->new, &site->holes);
    mw_text new = mw_text_of(filled);
    if (new.length > site->end - site->begin)
        for (size_t at = site->end - MW_MIN(site->end - site->line, new.length); at <= site->begin;
             at++)
            is_made = is_made || mw_stands_at(text, at, new);
    free(filled.at);
    return is_made;
}

static bool is_same_argument(const mw_change *c, mw_text line, size_t at) {
    if (!at)
        return false;
    bool is_there = line.bytes[at - 1] == '(';
    if (*c->new.bytes == ',') /* it is the last one */
        is_there = !is_there && at < line.length && line.bytes[at] == ')';
    return is_there && mw_same_text(mw_call_around(line, at), c->call);
}

static void weigh_in_line(mw_site own, mw_text text, mw_site *best) {
    const mw_lesson *lesson = own.lesson;
    mw_text line = mw_line_at(text, own.line);
    mw_text left = mw_part(text, own.line, own.begin), right = mw_line_at(text, own.end);
    size_t old_letters = 0;
    mw_count_fixed(pattern_of(lesson)->old, &own.holes, &old_letters);
    mw_fill_from_neighbours(pattern_of(lesson), left, right, &own.holes);
    for (size_t i = 0; i < MW_MIN(lesson->count, COMPARED_EXAMPLES); i++) {
        const mw_change *c = &lesson->examples[i]->change;
        size_t letters[2] = {0};
        own.example = lesson->examples[i];
        own.with = agreement(c, left, right, letters);
        bool is_known = c->is_rename || old_letters + letters[0] + letters[1] >= ENOUGH_LETTERS;
        if (c->call.length)
            is_known = is_same_argument(c, line, left.length);
        if (is_known && !is_made_or_unknown(&own, text))
            keep_if_better(&own, best);
    }
}

/* Text is inserted only beside a byte that an example has there too. This spares most places. */
static bool may_insert_at(const mw_lesson *lesson, mw_text line, size_t at) {
    for (size_t i = 0; i < MW_MIN(lesson->count, COMPARED_EXAMPLES); i++) {
        mw_text left = lesson->examples[i]->change.left, right = lesson->examples[i]->change.right;
        if (left.length && at > 0 && left.bytes[left.length - 1] == line.bytes[at - 1])
            return true;
        if (right.length && at < line.length && *right.bytes == line.bytes[at])
            return true;
    }
    return false;
}

static void find_in_line(mw_site start, mw_text text, mw_site *best) {
    const mw_change *pattern = pattern_of(start.lesson);
    mw_text line = mw_line_at(text, start.line), old = pattern->old;
    if (old.length && !start.holes.count && !memmem(line.bytes, line.length, old.bytes, old.length))
        return;
    for (size_t at = 0; at <= line.length && !(pattern->is_rename && best->example); at++) {
        if (!old.length && !may_insert_at(start.lesson, line, at))
            continue;
        mw_site own = start;
        size_t end = mw_match_pattern(old, line, at, &own.holes);
        if (end == SIZE_MAX)
            continue;
        own.begin = own.line + at;
        own.end = own.line + end;
        weigh_in_line(own, text, best);
    }
}

/* ---- Lines that come or go ---- */

static mw_text line_above(mw_text text, size_t line) {
    return line ? mw_line_at(text, mw_previous_line(text, line)) : mw_part(text, 0, 0);
}

/* What a line's end asks of the next line: to be a body, to go on with a list, or nothing. */
static char ending_of(mw_text line) {
    size_t end = mw_back_over_blanks(line, line.length);
    const char *mark = end ? strchr(":{([,\\", line.bytes[end - 1]) : NULL;
    if (!mark)
        return '\0';
    return *mark;
}

/* Where the pattern's lines end if they start at that line, or else SIZE_MAX. */
static size_t match_lines(mw_text lines, mw_text text, size_t line, mw_holes *holes) {
    size_t end = mw_match_pattern(mw_trimmed(lines), text, mw_skip_blanks(text, line), holes);
    return end != SIZE_MAX && end == mw_line_end(text, end) ? mw_next_line(text, end) : SIZE_MAX;
}

/* Whether the lines cannot be written, or stand on either side of the place already. */
static bool are_added_or_unknown(const mw_site *site, mw_text text) {
    mw_text new = pattern_of(site->lesson)->new;
    mw_bytes filled = {0};
    bool is_made = !mw_append_filled(&filled, new, &site->holes);
    size_t before = site->line;
    for (size_t at = 0; at < new.length &&before > 0; at = mw_next_line(new, at))
        before = mw_previous_line(text, before);
    size_t starts[] = {before, site->line, mw_next_line(text, site->line)};
    for (size_t i = 0; i < MW_COUNT(starts); i++)
        is_made =
            is_made || match_lines(mw_text_of(filled), text, starts[i], &(mw_holes){0}) != SIZE_MAX;
    free(filled.at);
    return is_made;
}

static void find_lines(mw_site own, mw_text text, mw_site *best) {
    const mw_lesson *lesson = own.lesson;
    const mw_change *pattern = pattern_of(lesson);
    bool adds = pattern->kind == MW_ADDS_LINES;
    own.begin = own.line;
    own.end = adds ? own.line : match_lines(pattern->old, text, own.line, &own.holes);
    if (own.end == SIZE_MAX)
        return;
    mw_text above = line_above(text, own.line), below = mw_line_at(text, own.end);
    if (above.length > MW_LONGEST_LINE)
        return;
    mw_fill_from_neighbours(pattern, above, below, &own.holes);
    for (size_t i = 0; i < MW_MIN(lesson->count, COMPARED_EXAMPLES); i++) {
        size_t letters[2] = {0};
        own.example = lesson->examples[i];
        own.with = agreement(&own.example->change, above, below, letters);
        own.follows_above =
            letters[0] >= ENOUGH_LETTERS && ending_of(above) == ending_of(pattern->left);
        bool has_anchor = own.follows_above || letters[1] >= ENOUGH_LETTERS;
        if (!adds || (has_anchor && !are_added_or_unknown(&own, text)))
            keep_if_better(&own, best);
    }
}

/* ---- Any site ---- */

bool mw_find_site(const mw_lesson *lesson, mw_text text, size_t line, const mw_holes *known,
                  mw_site *site) {
    mw_site start = {lesson, .line = line, .holes = lesson->holes};
    for (size_t i = 0; known && i < start.holes.count; i++) {
        const struct mw_hole *same = mw_hole_for(known, start.holes.at[i].word);
        if (same)
            start.holes.at[i].filling = same->filling;
    }
    *site = start;
    if (mw_line_at(text, line).length > MW_LONGEST_LINE)
        return false;
    if (pattern_of(lesson)->kind == MW_CHANGES_LINE)
        find_in_line(start, text, site);
    else
        find_lines(start, text, site);
    return site->example != NULL;
}

bool mw_is_made_at(const mw_lesson *lesson, mw_text text, size_t line) {
    const mw_change *pattern = pattern_of(lesson);
    mw_example undoing = *lesson->examples[0];
    undoing.change.old = pattern->new;
    undoing.change.new = pattern->old;
    undoing.change.call = (mw_text){0};
    if (pattern->kind == MW_ADDS_LINES)
        undoing.change.kind = MW_DELETES_LINES;
    mw_lesson reversed = {{&undoing}, 1, .holes = lesson->holes};
    mw_site site;
    return pattern->new.length &&mw_find_site(&reversed, text, line, NULL, &site);
}

/* ---- The edit ---- */

/* They keep their depth relative to their neighbour, and end as the file's lines do. */
static bool append_added_lines(const mw_site *site, mw_text text, mw_bytes *made) {
    const mw_change *pattern = pattern_of(site->lesson);
    mw_text theirs = site->follows_above ? pattern->left : pattern->right;
    mw_text own = site->follows_above ? line_above(text, site->line) : mw_line_at(text, site->line);
    size_t end = mw_line_end(text, (size_t)(own.bytes - text.bytes));
    mw_text line_end = mw_part(text, end, mw_next_line(text, end));
    if (!line_end.length)
        line_end = mw_string_text("\n");
    for (size_t at = 0; at < pattern->new.length; at = mw_next_line(pattern->new, at)) {
        mw_text line = mw_line_at(pattern->new, at);
        size_t shared = MW_MIN(mw_indent_of(theirs), mw_indent_of(line));
        size_t shallower = mw_indent_of(theirs) - shared;
        size_t kept = mw_indent_of(own) - MW_MIN(mw_indent_of(own), shallower);
        if (!MW_APPEND(made, own.bytes, mw_is_blank_line(line) ? 0 : kept) ||
            !mw_append_filled(made, mw_part(line, shared, line.length), &site->holes) ||
            !MW_APPEND(made, line_end.bytes, line_end.length))
            return false;
    }
    return true;
}

bool mw_edit_at(const mw_site *site, mw_text text, mw_line_edit *edit) {
    const mw_change *pattern = pattern_of(site->lesson);
    *edit = (mw_line_edit){pattern->kind, site->line, .end = site->end};
    if (pattern->kind == MW_DELETES_LINES)
        return true;
    if (pattern->kind == MW_ADDS_LINES)
        return append_added_lines(site, text, &edit->new);
    edit->end = mw_line_end(text, site->line);
    if (site->example->change.is_rename)
        return mw_append_renamed(&edit->new, pattern, mw_line_at(text, site->line),
                                 site->begin - site->line);
    return MW_APPEND(&edit->new, text.bytes + site->line, site->begin - site->line) &&
           mw_append_filled(&edit->new, pattern->new, &site->holes) &&
           MW_APPEND(&edit->new, text.bytes + site->end, edit->end - site->end);
}
