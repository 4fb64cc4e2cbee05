#include "proposals.h"

#include "change.h"
#include "text/characters.h"
#include "text/secrets.h"

enum {
    MOST_EXAMPLES = 24,
    MOST_CHANGES = 4, /* the newest different ones */
    PLACES_OF_EACH = 2,
    COUNTED_PLACES = 32,
    LONGEST_LINE = 500,
    SEARCHED_BYTES = 1 << 19, /* for each change */
    CONTEXT_BYTES = 160
};

/* Under this merit, the model could not make a proposal likely enough. */
static const double LEAST_WORTH_SCORING = 0.5;

typedef struct {
    change change;
    uint64_t hash, time;
    const buffer *file;
    size_t line;
} example;

/* The search for one change. */
typedef struct {
    buffers all;
    const buffer *current;
    const example *examples[MOST_EXAMPLES]; /* the newest first */
    size_t example_count, age;
    agreement shared; /* by all of them */
    size_t searched, places, passed_over, declines;
    proposal found[PLACES_OF_EACH];
    size_t found_count;
} search;

static mw_text line_at(const buffer *b, size_t start) {
    return mw_part(buffer_text(b), start, mw_line_end(buffer_text(b), start));
}

static mw_text text_of(mw_bytes bytes) {
    return (mw_text){bytes.at, bytes.count};
}

/* ---- Examples ---- */

static size_t gather_examples(buffers all, example *examples) {
    size_t count = 0;
    for (buffer **b = all.at; b < all.at + all.count; b++)
        for (const line_edit *edit = (*b)->edits.at; edit < (*b)->edits.at + (*b)->edits.count;
             edit++) {
            example own = {.time = edit->time, .file = *b, .line = edit->line};
            if (!find_change(text_of(edit->old), line_at(*b, edit->line), &own.change))
                continue;
            own.hash = change_hash(&own.change);
            size_t at = count;
            for (; at > 0 && examples[at - 1].time < own.time; at--)
                examples[at] = examples[at - 1];
            examples[at] = own;
            count += count < MOST_EXAMPLES;
        }
    return count;
}

static mw_text old_line_of(const example *e) {
    return (mw_text){e->change.left.bytes,
                     e->change.left.length + e->change.old.length + e->change.right.length};
}

static bool writes_a_secret(const example *e) {
    size_t begin = (size_t)(e->change.new.bytes - buffer_text(e->file).bytes);
    mw_bytes shared = {0};
    bool is_whole =
        mw_omit_secrets(buffer_text(e->file), begin, begin + e->change.new.length, &shared) &&
        shared.count == e->change.new.length;
    free(shared.at);
    return !is_whole;
}

static void find_shared(search *s) {
    s->shared = (agreement){s->example_count > 1, s->example_count > 1, false};
    for (size_t i = 1; i < s->example_count; i++) {
        agreement own = {0};
        size_t at = s->examples[i]->change.left.length;
        bool fits =
            find_place(&s->examples[0]->change, old_line_of(s->examples[i]), at, &own) == at;
        s->shared.left &= fits && own.left;
        s->shared.right &= fits && own.right;
    }
}

/* ---- One line ---- */

/* The example that agrees best with some place in the line, or NULL. */
static const example *match_line(const search *s, mw_text line, size_t *place, agreement *best) {
    const example *found = NULL;
    mw_text old = s->examples[0]->change.old;
    if (line.length > LONGEST_LINE ||
        (old.length && !memmem(line.bytes, line.length, old.bytes, old.length)))
        return NULL;
    for (size_t i = 0; i < MW_MIN(s->example_count, 4); i++) {
        agreement own;
        const change *c = &s->examples[i]->change;
        for (size_t at = 0; (at = find_place(c, line, at, &own)) != SIZE_MAX;
             at = c->is_rename ? line.length + 1 : at + 1)
            if (!found || own.left + own.right > best->left + best->right) {
                found = s->examples[i];
                *place = at;
                *best = own;
            }
    }
    return found;
}

static bool is_declined(const buffer *file, uint64_t key) {
    for (size_t i = 0; i < file->declined.count; i++)
        if (file->declined.at[i].proposal == key)
            return true;
    return false;
}

static void note_signs(const search *s, const example *e, agreement with, size_t lines,
                       proposal *p) {
    double *signs = p->signs;
    signs[ALWAYS] = 1;
    signs[EXAMPLES] = log((double)s->example_count);
    signs[LEFT_AGREES] = log1p((double)MW_MIN(with.left, 6));
    signs[RIGHT_AGREES] = log1p((double)MW_MIN(with.right, 6));
    signs[LINE_AGREES] = with.is_whole_line;
    signs[BREAKS_PATTERN] = (s->shared.left && !with.left) || (s->shared.right && !with.right);
    signs[RENAMES] = e->change.is_rename;
    signs[INSERTS] = !e->change.old.length;
    signs[ADDS_ARGUMENT] = e->change.call.length > 0;
    signs[OLD_LENGTH] = log1p((double)MW_MIN(e->change.old.length + e->change.call.length, 24));
    signs[OTHER_FILE] = p->file != s->current;
    signs[DISTANCE] = p->file == s->current ? log1p((double)lines) : 0;
    signs[AGE] = log1p((double)s->age);
    signs[DECLINES] = log1p((double)s->declines);
}

static void release_proposal(proposal *p) {
    free(p->old.at);
    free(p->new.at);
    free(p->prompt.at);
}

static bool append_example(const example *e, proposal *p) {
    mw_text line = line_at(e->file, e->line);
    bool has_room = e->file == p->file ? MW_APPEND(&p->prompt, line.bytes, line.length)
                                       : mw_omit_secrets(buffer_text(e->file), e->line,
                                                         e->line + line.length, &p->prompt);
    return has_room && MW_PUSH(&p->prompt, '\n');
}

/* The examples show the model what the person is doing, and the lines above where this is. */
static bool write_prompt(const search *s, proposal *p) {
    mw_text text = buffer_text(p->file);
    size_t first = p->line - MW_MIN(p->line, CONTEXT_BYTES);
    first = first ? MW_MIN(mw_line_end(text, first) + 1, p->line) : 0;
    for (size_t i = MW_MIN(s->example_count, 2); i-- > 0;) {
        const example *e = s->examples[i];
        bool is_above = e->file == p->file && e->line >= first && e->line < p->line;
        if (!is_above && !append_example(e, p))
            return false;
    }
    p->same = mw_common_bytes(p->old.at, p->new.at, MW_MIN(p->old.count, p->new.count));
    return MW_RESERVE(&p->prompt, 1) &&
           MW_APPEND(&p->prompt, text.bytes + first, p->line + p->same - first);
}

static void propose(search *s, buffer *file, size_t start, size_t lines) {
    mw_text line = line_at(file, start);
    size_t place = 0;
    agreement with = {0};
    const example *e = match_line(s, line, &place, &with);
    s->places += e != NULL;
    if (!e || s->found_count == PLACES_OF_EACH || (e->file != file && writes_a_secret(e)))
        return;
    proposal p = {file, start, .key = {mw_mix(e->hash, mw_hash_bytes(line)), e->hash}};
    note_signs(s, e, with, lines, &p);
    if (!is_declined(file, p.key.proposal) && MW_APPEND(&p.old, line.bytes, line.length) &&
        make_change(&e->change, line, place, &p.new) && write_prompt(s, &p))
        s->found[s->found_count++] = p;
    else
        release_proposal(&p);
}

/* ---- One change ---- */

static size_t next_line(mw_text text, size_t at) {
    at = mw_line_end(text, at);
    return at + 1 + (at + 1 < text.length && !memcmp(text.bytes + at, "\r\n", 2));
}

static bool is_example(const search *s, const buffer *file, size_t line) {
    for (size_t i = 0; i < s->example_count; i++)
        if (s->examples[i]->file == file && s->examples[i]->line == line)
            return true;
    return false;
}

/* A place between the first example and `from` that still has the old text was passed over. */
static void search_file(search *s, buffer *file, size_t from) {
    mw_text text = buffer_text(file);
    size_t first = from, place, lines = 0;
    for (size_t i = 0; i < s->example_count; i++)
        if (s->examples[i]->file == file) {
            first = MW_MIN(first, s->examples[i]->line);
            from = file == s->current ? from : MW_MAX(from, s->examples[i]->line);
            first = file == s->current ? first : from;
        }
    for (size_t at = first, next;
         at < text.length && s->places < COUNTED_PLACES && s->searched < SEARCHED_BYTES;
         at = next) {
        next = next_line(text, at);
        s->searched += next - at;
        if (is_example(s, file, at))
            continue;
        if (at < from)
            s->passed_over += match_line(s, line_at(file, at), &place, &(agreement){0}) != NULL;
        else
            propose(s, file, at, lines++);
    }
}

static void keep_likeliest(proposals *found, proposal p) {
    size_t least = 0;
    for (size_t i = 1; i < found->count; i++)
        least = proposal_chance(&found->at[i]) <= proposal_chance(&found->at[least]) ? i : least;
    bool is_full = found->count == MOST_PROPOSALS;
    if (proposal_merit(&p) < LEAST_WORTH_SCORING ||
        (is_full && proposal_chance(&p) <= proposal_chance(&found->at[least]))) {
        release_proposal(&p);
        return;
    }
    if (is_full) {
        release_proposal(&found->at[least]);
        memmove(found->at + least, found->at + least + 1, (--found->count - least) * sizeof p);
    }
    found->at[found->count++] = p;
}

static void search_all(search *s, buffer *current, size_t cursor, proposals *found) {
    find_shared(s);
    for (buffer **b = s->all.at; b < s->all.at + s->all.count; b++)
        for (size_t i = 0; i < (*b)->declined.count; i++)
            s->declines += (*b)->declined.at[i].change == s->examples[0]->hash;
    search_file(s, current, mw_line_start(buffer_text(current), cursor));
    for (buffer **b = s->all.at; b < s->all.at + s->all.count; b++)
        if (*b != current)
            search_file(s, *b, 0);
    for (size_t i = 0; i < s->found_count; i++) {
        s->found[i].signs[PASSED_OVER] = log1p((double)s->passed_over);
        s->found[i].signs[PLACES] = log((double)s->places);
        keep_likeliest(found, s->found[i]);
    }
}

/* A private file learns only from itself, and teaches no other. */
static buffers partners_of(buffers all, const buffer *current) {
    buffers partners = {0};
    for (size_t i = 0; i < all.count; i++) {
        bool are_shared = !current->is_private && !all.at[i]->is_private;
        if ((all.at[i] == current || are_shared) && !MW_PUSH(&partners, all.at[i]))
            break;
    }
    return partners;
}

void find_proposals(buffers open, buffer *current, size_t cursor, proposals *found) {
    *found = (proposals){0};
    if (mw_gets_no_suggestions((mw_text){current->name, strlen(current->name)}))
        return;
    example examples[MOST_EXAMPLES + 1];
    buffers all = partners_of(open, current);
    size_t count = gather_examples(all, examples), changes = 0;
    for (size_t first = 0; first < count && changes < MOST_CHANGES; first++) {
        search s = {all, current, .age = first};
        for (size_t i = 0; i < count; i++)
            if (examples[i].hash == examples[first].hash)
                s.examples[s.example_count++] = &examples[i];
        if (s.examples[0] == &examples[first] && ++changes)
            search_all(&s, current, cursor, found);
    }
    free(all.at);
}

void release_proposals(proposals *found) {
    while (found->count)
        release_proposal(&found->at[--found->count]);
}

void decline_proposal(buffer *file, declined_edit key) {
    if (MW_RESERVE(&file->declined, file->declined.count + 1))
        file->declined.at[file->declined.count++] = key;
}
