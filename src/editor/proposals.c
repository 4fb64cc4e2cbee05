#include "editor/proposals.h"

#include "editor/change.h"
#include "text/characters.h"
#include "text/secrets.h"

/* These keep a search to a few milliseconds. More would hardly change a proposal's chance. */
enum {
    MOST_EXAMPLES = 24,
    COMPARED_EXAMPLES = 4,
    COUNTED_MATCHES = 32,
    SEARCHED_BYTES = 1 << 19, /* for each change */
    COUNTED_NEIGHBOURS = 6,
    COUNTED_LETTERS = 24
};

typedef struct {
    mw_change change;
    uint64_t hash, time;
    const mw_buffer *file;
    size_t line;
} example;

/* The search for one change. */
typedef struct {
    mw_buffer_list all;
    const mw_buffer *current;
    const example *examples[MOST_EXAMPLES]; /* the newest first */
    size_t example_count, age;
    mw_agreement shared; /* by all of them */
    size_t searched, matches, passed_over, declines;
    mw_proposal found[MW_PROPOSALS_OF_EACH];
    size_t found_count;
} search;

static mw_text line_at(const mw_buffer *b, size_t start) {
    return mw_line_at(mw_buffer_text(b), start);
}

/* ---- Examples ---- */

/* The list has room for one more than are kept. */
static void insert_by_time(example *examples, size_t *count, example own) {
    size_t at = *count;
    for (; at > 0 && examples[at - 1].time < own.time; at--)
        examples[at] = examples[at - 1];
    examples[at] = own;
    if (*count < MOST_EXAMPLES)
        ++*count;
}

static size_t gather_examples(mw_buffer_list all, example *examples) {
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const mw_buffer *file = all.at[i];
        for (size_t at = 0; at < file->recent.edits.count; at++) {
            const mw_line_edit *edit = &file->recent.edits.at[at];
            example own = {.time = edit->time, .file = file, .line = edit->line};
            if (!mw_find_change(mw_text_of(edit->old), line_at(file, edit->line), &own.change))
                continue;
            own.hash = mw_change_hash(&own.change);
            insert_by_time(examples, &count, own);
        }
    }
    return count;
}

static mw_text old_line_of(const example *e) {
    return (mw_text){e->change.left.bytes,
                     e->change.left.length + e->change.old.length + e->change.right.length};
}

static bool writes_a_secret(const example *e) {
    size_t begin = (size_t)(e->change.new.bytes - mw_buffer_text(e->file).bytes);
    mw_bytes shared = {0};
    bool is_whole =
        mw_omit_secrets(mw_buffer_text(e->file), begin, begin + e->change.new.length, &shared) &&
        shared.count == e->change.new.length;
    free(shared.at);
    return !is_whole;
}

static void find_shared(search *s) {
    s->shared = (mw_agreement){s->example_count > 1, s->example_count > 1, false};
    for (size_t i = 1; i < s->example_count; i++) {
        mw_agreement own = {0};
        size_t at = s->examples[i]->change.left.length;
        bool fits =
            mw_find_match(&s->examples[0]->change, old_line_of(s->examples[i]), at, &own) == at;
        s->shared.left &= fits && own.left;
        s->shared.right &= fits && own.right;
    }
}

/* ---- One line ---- */

/* The example that agrees best with some part of the line, or NULL. */
static const example *match_line(const search *s, mw_text line, size_t *offset,
                                 mw_agreement *best) {
    const example *found = NULL;
    mw_text old = s->examples[0]->change.old;
    if (line.length > MW_LONGEST_LINE ||
        (old.length && !memmem(line.bytes, line.length, old.bytes, old.length)))
        return NULL;
    for (size_t i = 0; i < MW_MIN(s->example_count, COMPARED_EXAMPLES); i++) {
        mw_agreement own;
        const mw_change *c = &s->examples[i]->change;
        for (size_t at = 0; (at = mw_find_match(c, line, at, &own)) != SIZE_MAX;
             at = c->is_rename ? line.length + 1 : at + 1)
            if (!found || own.left + own.right > best->left + best->right) {
                found = s->examples[i];
                *offset = at;
                *best = own;
            }
    }
    return found;
}

static bool is_declined(const mw_buffer *file, uint64_t key) {
    for (size_t i = 0; i < file->recent.declined.count; i++)
        if (file->recent.declined.at[i].proposal == key)
            return true;
    return false;
}

static void note_signs(const search *s, const example *e, mw_agreement with, size_t lines,
                       mw_proposal *p) {
    double *signs = p->signs;
    signs[MW_SIGN_ALWAYS] = 1;
    signs[MW_SIGN_EXAMPLES] = log((double)s->example_count);
    signs[MW_SIGN_LEFT_AGREES] = log1p((double)MW_MIN(with.left, COUNTED_NEIGHBOURS));
    signs[MW_SIGN_RIGHT_AGREES] = log1p((double)MW_MIN(with.right, COUNTED_NEIGHBOURS));
    signs[MW_SIGN_LINE_AGREES] = with.is_whole_line;
    signs[MW_SIGN_BREAKS_PATTERN] =
        (s->shared.left && !with.left) || (s->shared.right && !with.right);
    signs[MW_SIGN_RENAMES] = e->change.is_rename;
    signs[MW_SIGN_INSERTS] = !e->change.old.length;
    signs[MW_SIGN_ADDS_ARGUMENT] = e->change.call.length > 0;
    signs[MW_SIGN_OLD_LENGTH] =
        log1p((double)MW_MIN(e->change.old.length + e->change.call.length, COUNTED_LETTERS));
    signs[MW_SIGN_OTHER_FILE] = p->buffer != s->current;
    signs[MW_SIGN_DISTANCE] = p->buffer == s->current ? log1p((double)lines) : 0;
    signs[MW_SIGN_AGE] = log1p((double)s->age);
    signs[MW_SIGN_DECLINES] = log1p((double)s->declines);
}

static void release_proposal(mw_proposal *p) {
    free(p->old.at);
    free(p->new.at);
}

static void propose(search *s, mw_buffer *file, size_t start, size_t lines) {
    mw_text line = line_at(file, start);
    size_t offset = 0;
    mw_agreement with = {0};
    const example *e = match_line(s, line, &offset, &with);
    if (e)
        s->matches++;
    if (!e || s->found_count == MW_PROPOSALS_OF_EACH || (e->file != file && writes_a_secret(e)))
        return;
    mw_proposal p = {file, start, .key = {mw_mix(e->hash, mw_hash_bytes(line)), e->hash}};
    note_signs(s, e, with, lines, &p);
    if (!is_declined(file, p.key.proposal) && MW_APPEND(&p.old, line.bytes, line.length) &&
        mw_make_change(&e->change, line, offset, &p.new))
        s->found[s->found_count++] = p;
    else
        release_proposal(&p);
}

/* ---- One change ---- */

static bool is_example(const search *s, const mw_buffer *file, size_t line) {
    for (size_t i = 0; i < s->example_count; i++)
        if (s->examples[i]->file == file && s->examples[i]->line == line)
            return true;
    return false;
}

/* A line between the first example and the cursor that still has the old text was passed over. */
static void count_passed_over(search *s, size_t cursor_line) {
    mw_text text = mw_buffer_text(s->current);
    size_t first = cursor_line, offset;
    for (size_t i = 0; i < s->example_count; i++)
        if (s->examples[i]->file == s->current)
            first = MW_MIN(first, s->examples[i]->line);
    for (size_t at = first; at < cursor_line && s->searched < SEARCHED_BYTES;
         at = mw_next_line(text, at)) {
        mw_text line = mw_line_at(text, at);
        s->searched += line.length + 1;
        if (!is_example(s, s->current, at) && match_line(s, line, &offset, &(mw_agreement){0}))
            s->passed_over++;
    }
}

static size_t last_example_in(const search *s, const mw_buffer *file) {
    size_t last = 0;
    for (size_t i = 0; i < s->example_count; i++)
        if (s->examples[i]->file == file)
            last = MW_MAX(last, s->examples[i]->line);
    return last;
}

static void search_file(search *s, mw_buffer *file, size_t from) {
    mw_text text = mw_buffer_text(file);
    size_t lines = 0;
    for (size_t at = from;
         at < text.length && s->matches < COUNTED_MATCHES && s->searched < SEARCHED_BYTES;
         at = mw_next_line(text, at)) {
        s->searched += mw_line_at(text, at).length + 1;
        if (!is_example(s, file, at))
            propose(s, file, at, lines++);
    }
}

static void count_declines(search *s) {
    for (size_t i = 0; i < s->all.count; i++) {
        const mw_recent *recent = &s->all.at[i]->recent;
        for (size_t at = 0; at < recent->declined.count; at++)
            if (recent->declined.at[at].change == s->examples[0]->hash)
                s->declines++;
    }
}

static void search_all(search *s, mw_buffer *current, size_t cursor, mw_proposals *found) {
    size_t cursor_line = mw_line_start(mw_buffer_text(current), cursor);
    find_shared(s);
    count_declines(s);
    count_passed_over(s, cursor_line);
    search_file(s, current, cursor_line);
    for (size_t i = 0; i < s->all.count; i++)
        if (s->all.at[i] != current)
            search_file(s, s->all.at[i], last_example_in(s, s->all.at[i]));
    for (size_t i = 0; i < s->found_count; i++) {
        s->found[i].signs[MW_SIGN_PASSED_OVER] = log1p((double)s->passed_over);
        s->found[i].signs[MW_SIGN_MATCHES] = log((double)s->matches);
        found->at[found->count++] = s->found[i];
    }
}

/* A private file learns only from itself, and teaches no other. */
static mw_buffer_list partners_of(mw_buffer_list all, const mw_buffer *current) {
    mw_buffer_list partners = {0};
    for (size_t i = 0; i < all.count; i++) {
        bool are_shared = !current->is_private && !all.at[i]->is_private;
        if ((all.at[i] == current || are_shared) && !MW_PUSH(&partners, all.at[i]))
            break;
    }
    return partners;
}

void mw_find_proposals(mw_buffer_list open, mw_buffer *current, size_t cursor,
                       mw_proposals *found) {
    *found = (mw_proposals){0};
    if (mw_gets_no_suggestions(mw_string_text(current->name)))
        return;
    example examples[MOST_EXAMPLES + 1];
    mw_buffer_list all = partners_of(open, current);
    size_t count = gather_examples(all, examples), changes = 0;
    for (size_t first = 0; first < count && changes < MW_CHANGES_SEARCHED; first++) {
        search s = {all, current, .age = first};
        for (size_t i = 0; i < count; i++)
            if (examples[i].hash == examples[first].hash)
                s.examples[s.example_count++] = &examples[i];
        if (s.examples[0] != &examples[first]) /* it has been searched for already */
            continue;
        search_all(&s, current, cursor, found);
        changes++;
    }
    free(all.at);
}

static bool is_likely(const mw_proposal *p) {
    return mw_chance_of(p->signs) >= mw_least_chance(p->signs);
}

/* Of one change's lines, the first that is likely enough goes, so that none is left behind. */
static bool is_next_of_its_change(const mw_proposals *found, const mw_proposal *p) {
    for (const mw_proposal *earlier = found->at; earlier < p; earlier++)
        if (earlier->key.change == p->key.change && is_likely(earlier))
            return false;
    return is_likely(p);
}

const mw_proposal *mw_best_proposal(const mw_proposals *found) {
    const mw_proposal *best = NULL;
    for (const mw_proposal *p = found->at; p < found->at + found->count; p++)
        if (is_next_of_its_change(found, p) &&
            (!best || mw_chance_of(p->signs) > mw_chance_of(best->signs)))
            best = p;
    return best;
}

void mw_proposals_release(mw_proposals *found) {
    for (size_t i = 0; i < found->count; i++)
        release_proposal(&found->at[i]);
    found->count = 0;
}
