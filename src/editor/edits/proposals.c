#include "editor/edits/proposals.h"

#include "editor/edits/renames.h"
#include "editor/edits/soundness.h"
#include "text/secrets.h"

/* These keep a search to a few milliseconds. More would hardly change a proposal's chance. */
enum {
    COUNTED_MATCHES = 32,
    SEARCHED_BYTES = 1 << 18, /* for each lesson */
    SPARE_LINES = 3 /* by which a linked change may lie further away than in the examples */
};

enum {
    DECLINES_OF_A_RENAME = 2 /* after which it is taken to have been no rename */
};

/* The search for one lesson. */
typedef struct {
    mw_edit_search given;
    const mw_lesson *lesson;
    mw_link links[MW_MOST_LINKS];
    size_t link_count;
    size_t searched;
    mw_evidence evidence;
    mw_proposal *found;
    size_t found_count;
} search;

static void release_proposal(mw_proposal *p) {
    for (size_t i = 0; i < p->count; i++)
        free(p->edits[i].new.at);
}

/* It takes the proposal, and keeps it unless that was declined. */
static void keep(search *s, mw_proposal *p) {
    mw_text text = mw_buffer_text(p->buffer);
    size_t first = p->edits->begin;
    p->key = (mw_proposal_key){mw_file_key(p->buffer), .lesson = s->lesson->key};
    p->key.proposal = p->key.file;
    if (p->edits->kind != MW_CHANGES_LINE && first > 0) /* which tells such places apart */
        p->key.proposal ^= mw_hash_bytes(mw_line_at(text, mw_previous_line(text, first)));
    for (const mw_line_edit *edit = p->edits; edit < p->edits + p->count; edit++)
        p->key.proposal = mw_mix(mw_mix(p->key.proposal, mw_hash_bytes(mw_text_of(edit->new))),
                                 mw_hash_bytes(mw_part(text, edit->begin, edit->end)));
    if (mw_is_declined(s->given.verdicts, p->key))
        release_proposal(p);
    else
        s->found[s->found_count++] = *p;
}

static bool writes_a_secret(const mw_example *e) {
    mw_text text = mw_buffer_text(e->file), new = e->change.new;
    if (!new.length)
        return false;
    size_t begin = (size_t)(new.bytes - text.bytes);
    mw_bytes shared = {0};
    bool is_whole =
        mw_omit_secrets(text, begin, begin + new.length, &shared) && shared.count == new.length;
    free(shared.at);
    return !is_whole;
}

/* A value that is a secret at any of its places stays in the files that it was written in. */
static bool may_write_in(const mw_lesson *lesson, const mw_buffer *file) {
    for (size_t i = 0; i < lesson->count; i++)
        if (lesson->examples[i]->file == file &&
            mw_same_text(lesson->examples[i]->change.new, lesson->examples[0]->change.new))
            return true;
    for (size_t i = 0; i < lesson->count; i++)
        if (writes_a_secret(lesson->examples[i]))
            return false;
    return true;
}

/* Whether an example has left this line, or lies just before it and has left none. */
static bool is_example(const mw_lesson *lesson, const mw_buffer *file, size_t line) {
    for (size_t i = 0; i < lesson->count; i++) {
        const mw_example *e = lesson->examples[i];
        if (e->file == file && line >= e->begin && line < e->end)
            return true;
    }
    return false;
}

/* ---- Linked changes ---- */

/* The edits stay in order. False if it overlaps one, or if memory is short. */
static bool add_edit(mw_proposal *p, const mw_site *site) {
    mw_line_edit own;
    bool is_made = mw_edit_at(site, mw_buffer_text(p->buffer), &own);
    size_t at = p->count++;
    for (; at > 0 && p->edits[at - 1].begin + p->edits[at - 1].end > own.begin + own.end; at--)
        p->edits[at] = p->edits[at - 1];
    p->edits[at] = own;
    for (size_t i = 1; i < p->count; i++)
        if (p->edits[i - 1].end > p->edits[i].begin)
            return false;
    return is_made;
}

/* Looks to the link's side, but not past another place of the lead's own lesson. False unless it
 * adds the linked change, or finds that made already. */
static bool follow_link(mw_link link, const mw_site *lead, mw_proposal *p) {
    mw_text text = mw_buffer_text(p->buffer);
    size_t line = lead->line;
    bool adds = link.lesson->examples[0]->change.kind == MW_ADDS_LINES;
    if (!link.is_above)
        line = lead->end == mw_line_start(text, lead->end) && lead->end > lead->line ? lead->end
                                                                                     : line;
    for (size_t steps = 0; steps <= link.lines + SPARE_LINES; steps++) {
        mw_site site;
        bool is_leads = line == lead->line && lead->example->change.kind != MW_ADDS_LINES;
        if (line != lead->line && is_example(lead->lesson, p->buffer, line))
            return false;
        if ((!is_leads || (adds && link.is_above)) && !is_example(link.lesson, p->buffer, line) &&
            mw_find_site(link.lesson, text, line, &lead->holes, &site))
            return may_write_in(link.lesson, p->buffer) && add_edit(p, &site);
        if (!is_leads && mw_is_made_at(link.lesson, text, line))
            return !is_example(link.lesson, p->buffer, line) ||
                   link.lesson->count > lead->lesson->count;
        if (line != lead->line && mw_find_site(lead->lesson, text, line, NULL, &site))
            return false;
        if (link.is_above ? line == 0 : line == text.length)
            return false;
        line = link.is_above ? mw_previous_line(text, line) : mw_next_line(text, line);
    }
    return false;
}

/* ---- A change that was made before ---- */

static void propose(search *s, mw_buffer *file, const mw_site *site, size_t lines) {
    mw_proposal p = {.buffer = file, .lines = file == s->given.current ? lines : SIZE_MAX};
    bool is_whole = may_write_in(s->lesson, file) && add_edit(&p, site);
    for (size_t i = 0; is_whole && i < s->link_count; i++)
        is_whole = follow_link(s->links[i], site, &p);
    if (!is_whole || !mw_are_sound(p.edits, p.count, mw_buffer_text(file))) {
        release_proposal(&p);
        return;
    }
    mw_note_signs_of_site(site, file, p.lines, s->evidence.matches - 1, p.signs);
    keep(s, &p);
}

static bool find_site(search *s, const mw_buffer *file, size_t line, mw_site *site) {
    mw_text text = mw_buffer_text(file);
    s->searched += mw_next_line(text, line) - line;
    return !is_example(s->lesson, file, line) && mw_find_site(s->lesson, text, line, NULL, site);
}

/* From the first example in the file to the last. It is empty, at the top, if there is none. */
static mw_range span_of_examples(const mw_lesson *lesson, const mw_buffer *file) {
    mw_range span = {SIZE_MAX, 0};
    for (size_t i = 0; i < lesson->count; i++)
        if (lesson->examples[i]->file == file) {
            span.begin = MW_MIN(span.begin, lesson->examples[i]->begin);
            span.end = MW_MAX(span.end, lesson->examples[i]->begin);
        }
    span.begin = MW_MIN(span.begin, span.end);
    return span;
}

/* A place that is left between two examples was passed over, and so was one before the cursor. */
static void count_passed_over(search *s, const mw_buffer *file, size_t cursor_line) {
    mw_range span = span_of_examples(s->lesson, file);
    mw_site site;
    if (file == s->given.current && span.end)
        span.end = MW_MAX(span.end, cursor_line);
    for (size_t at = span.begin; at < span.end && s->searched < SEARCHED_BYTES / 2;
         at = mw_next_line(mw_buffer_text(file), at))
        if (find_site(s, file, at, &site))
            s->evidence.passed_over++;
}

/* Lines can also be added after the last one. */
static void search_file(search *s, mw_buffer *file, size_t line) {
    mw_text text = mw_buffer_text(file);
    for (size_t lines = 0; s->evidence.matches < COUNTED_MATCHES && s->searched < SEARCHED_BYTES;
         lines++) {
        mw_site site;
        if (find_site(s, file, line, &site)) {
            s->evidence.matches++;
            if (s->found_count < MW_PROPOSALS_OF_EACH)
                propose(s, file, &site, lines);
        }
        if (mw_line_end(text, line) == text.length)
            return;
        line = mw_next_line(text, line);
    }
}

static void search_for_sites(search *s, const mw_lessons *lessons) {
    mw_edit_search given = s->given;
    size_t cursor_line = mw_line_start(mw_buffer_text(given.current), given.cursor);
    s->link_count = mw_find_links(lessons, s->lesson, s->links);
    if (s->link_count > MW_MOST_LINKS)
        return;
    /* Most lines that are added are new code, so one example is looked for only while it is fresh.
     */
    if (s->lesson->count == 1 && s->evidence.newer_lessons &&
        s->lesson->examples[0]->change.kind == MW_ADDS_LINES)
        return;
    for (size_t i = 0; i < s->link_count; i++)
        if (s->links[i].lesson < s->lesson) /* it is newer, but a part of the same work */
            s->evidence.newer_lessons--;
    s->evidence.is_linked = s->link_count > 0;
    for (size_t i = 0; i < given.open.count; i++)
        count_passed_over(s, given.open.at[i], cursor_line);
    search_file(s, given.current, cursor_line);
    for (size_t i = 0; given.closed && i < given.open.count; i++)
        if (given.open.at[i] != given.current)
            search_file(s, given.open.at[i], span_of_examples(s->lesson, given.open.at[i]).end);
    for (size_t i = 0; i < s->found_count; i++)
        mw_note_signs_of_search(s->evidence, s->found[i].signs);
}

/* ---- A name that was changed where it is defined ---- */

/* The first use from `cursor` on that has not been declined, or else the first before it. */
static void propose_use(search *s, const mw_rename *rename, mw_buffer *file, size_t cursor) {
    mw_uses uses = {0};
    size_t first = 0;
    if (may_write_in(s->lesson, file))
        mw_find_uses(rename, file, &uses);
    while (first < uses.count && uses.at[first] < cursor)
        first++;
    for (size_t i = 0; i < uses.count && !s->found_count; i++) {
        mw_proposal p = {file, .count = 1, .is_use = true};
        if (mw_rename_in_line(rename, mw_buffer_text(file), uses, uses.at[(first + i) % uses.count],
                              p.edits))
            keep(s, &p);
        else
            release_proposal(&p);
    }
    free(uses.at);
}

static void search_for_uses(search *s, const mw_rename *rename) {
    mw_edit_search given = s->given;
    if (s->evidence.declines >= DECLINES_OF_A_RENAME)
        return;
    propose_use(s, rename, given.current,
                mw_line_start(mw_buffer_text(given.current), given.cursor));
    if (!given.closed)
        return;
    for (size_t i = 0; !s->found_count && i < given.open.count; i++)
        if (given.open.at[i] != given.current)
            propose_use(s, rename, given.open.at[i], 0);
    if (rename->reach == MW_LOCAL_NAME || given.current->is_private)
        return;
    for (size_t position = 0; !s->found_count;) {
        mw_buffer *file = mw_read_closed_file(given.closed, rename->example->change.old, &position);
        if (!file)
            return;
        propose_use(s, rename, file, 0);
    }
}

static bool holds(const mw_rename *rename, const mw_example *example) {
    return example->file == rename->example->file && example->begin >= rename->begin &&
           example->begin < rename->end;
}

/* Gives whether the lesson ends with the uses, as that of a local name does. One that was also
 * changed outside its function is a change like any other. */
static bool search_from_definitions(search *s) {
    const mw_lesson *lesson = s->lesson;
    bool is_confined = false;
    for (size_t i = 0; i < lesson->count && !s->found_count; i++) {
        mw_rename rename;
        /* Of a long run of examples, only the first and the last few can start anything. */
        if ((i > 1 && i + 1 < lesson->count) || !mw_find_rename(lesson->examples[i], &rename))
            continue;
        search_for_uses(s, &rename);
        is_confined = rename.reach == MW_LOCAL_NAME;
        for (size_t j = 0; j < lesson->count; j++)
            is_confined = is_confined && holds(&rename, lesson->examples[j]);
    }
    return s->found_count || is_confined;
}

/* ---- All lessons ---- */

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

void mw_find_proposals(mw_edit_search given, mw_proposals *found) {
    mw_lessons lessons;
    found->count = 0;
    if (mw_gets_no_suggestions(mw_string_text(given.current->name)))
        return;
    given.open = partners_of(given.open, given.current);
    mw_learn_lessons(given.open, &lessons);
    for (size_t i = 0; i < MW_MIN(lessons.all.count, MW_LESSONS_SEARCHED); i++) {
        search s = {given, &lessons.all.at[i], .found = found->at + found->count};
        s.evidence = (mw_evidence){.newer_lessons = i,
                                   .declines = mw_count_declines(given.verdicts, s.lesson->key)};
        if (!search_from_definitions(&s))
            search_for_sites(&s, &lessons);
        found->count += s.found_count;
    }
    mw_lessons_release(&lessons);
    free(given.open.at);
}

/* So none is left behind. Of those in other files, it is the first of the newest lesson. */
const mw_proposal *mw_best_proposal(const mw_proposals *found) {
    const mw_proposal *best = NULL;
    for (const mw_proposal *p = found->at; p < found->at + found->count; p++)
        if ((p->is_use || mw_is_likely(p->signs)) && (!best || p->lines < best->lines))
            best = p;
    return best;
}

void mw_proposals_release(mw_proposals *found) {
    for (size_t i = 0; i < found->count; i++)
        release_proposal(&found->at[i]);
    found->count = 0;
}
