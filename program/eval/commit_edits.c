/* Replays commits in the order of their diffs, and asks for the next edit after each changed line.
 * A proposal is right if the commit has all of it. Each counts once, and a wrong one is declined.
 */
#include "commits.h"

#include "replay.h"
#include "text/characters.h"

enum {
    USUAL_COMMITS = 200
};

/* A place that was proposed, by its offset in the old text. */
typedef struct {
    const replayed_file *file;
    size_t at;
    uint64_t key;
} seen_place;

typedef MW_ARRAY(seen_place) seen_places;

/* Proposals are counted by their first edit's kind, and lines by their own. */
typedef struct {
    size_t proposed, right, lines, covered;
} edit_tally;

static const char *const KINDS[] = {
    [MW_CHANGES_LINE] = "changed", [MW_DELETES_LINES] = "deleted", [MW_ADDS_LINES] = "added"};

typedef struct {
    cli *c;
    replay replay;
    size_t commits, skipped;
    edit_tally tallies[MW_COUNT(KINDS)];
    const replayed_file *file;            /* that is being written */
    size_t done;                          /* how much of its old text has been dealt with */
    seen_places counted, listed, covered; /* in this commit */
} trial;

static size_t lines_between(mw_bytes text, size_t at, size_t end) {
    size_t count = 0;
    for (; at < end; at = mw_next_line(mw_text_of(text), at))
        count++;
    return count;
}

/* It has as many lines after as before. */
static bool is_in_place(const changed_file *file, hunk own) {
    return lines_between(file->old, own.old_begin, own.old_end) ==
           lines_between(file->new, own.new_begin, own.new_end);
}

/* ---- Judging ---- */

/* A buffer ends as the old text does, from the last change on. Before that it is as the commit has
 * it, and `at` is then SIZE_MAX. */
static seen_place place_of(const trial *t, const mw_proposal *p, size_t offset) {
    const replayed_file *file = t->replay.files;
    while (file->buffer != p->buffer)
        file++;
    size_t from_end = p->buffer->text.count - offset, old_length = file->change->old.count;
    bool is_past = file < t->file || (file == t->file && from_end > old_length - t->done);
    return (seen_place){file, is_past ? SIZE_MAX : old_length - from_end, p->key.proposal};
}

static bool has_line(mw_bytes text, size_t at, size_t end, mw_text line) {
    for (; at < end; at = mw_next_line(mw_text_of(text), at))
        if (mw_same_text(mw_line_at(mw_text_of(text), at), line))
            return true;
    return false;
}

static bool hunk_makes(const changed_file *file, hunk own, size_t at, const mw_line_edit *edit) {
    mw_text new = mw_text_of(edit->new),
            theirs = mw_part(mw_text_of(file->new), own.new_begin, own.new_end);
    if (at < own.old_begin || at + (edit->end - edit->begin) > own.old_end)
        return false;
    if (edit->kind == MW_ADDS_LINES)
        return !is_in_place(file, own) &&
               memmem(theirs.bytes, theirs.length, new.bytes, new.length);
    if (edit->kind == MW_DELETES_LINES)
        return lines_between(file->old, own.old_begin, own.old_end) >=
               lines_between(file->new, own.new_begin, own.new_end) +
                   lines_between(file->old, at, at + (edit->end - edit->begin));
    if (!is_in_place(file, own))
        return has_line(file->new, own.new_begin, own.new_end, new);
    size_t line = 0;
    for (size_t count = lines_between(file->old, own.old_begin, at); count > 0; count--)
        line = mw_next_line(theirs, line);
    return mw_same_text(mw_line_at(theirs, line), new);
}

/* The hunk that makes this edit, or NULL. */
static const hunk *hunk_of(const trial *t, const mw_proposal *p, const mw_line_edit *edit) {
    seen_place place = place_of(t, p, edit->begin);
    const changed_file *file = place.file->change;
    for (size_t i = place.file->applied; place.at != SIZE_MAX && i < file->hunks.count; i++)
        if (hunk_makes(file, file->hunks.at[i], place.at, edit))
            return &file->hunks.at[i];
    return NULL;
}

static bool is_right(const trial *t, const mw_proposal *p) {
    for (size_t i = 0; i < p->count; i++)
        if (!hunk_of(t, p, &p->edits[i]))
            return false;
    return true;
}

/* Says whether it is new to the list. */
static mw_status see(trial *t, seen_places *places, seen_place own, bool *is_new) {
    *is_new = false;
    for (size_t i = 0; i < places->count; i++)
        if (places->at[i].file == own.file && places->at[i].at == own.at &&
            places->at[i].key == own.key)
            return MW_OK;
    *is_new = true;
    MW_ALLOCATED(MW_PUSH(places, own), &t->c->error);
    return MW_OK;
}

/* Two proposals may hold the same line, which counts once. */
static mw_status count_covered(trial *t, const mw_proposal *p, const mw_line_edit *edit) {
    seen_place place = place_of(t, p, edit->begin);
    bool is_new;
    place.key = edit->kind;
    MW_TRY(see(t, &t->covered, place, &is_new));
    size_t lines = lines_between(edit->new, 0, edit->new.count);
    if (edit->kind == MW_DELETES_LINES)
        lines = lines_between(p->buffer->text, edit->begin, edit->end);
    if (is_new &&
        (edit->kind != MW_CHANGES_LINE || is_in_place(place.file->change, *hunk_of(t, p, edit))))
        t->tallies[edit->kind].covered += lines;
    return MW_OK;
}

static mw_status judge(trial *t, const mw_proposal *shown, bool *is_new) {
    MW_TRY(see(t, &t->counted, place_of(t, shown, shown->edits->begin), is_new));
    if (!*is_new)
        return MW_OK;
    t->tallies[shown->edits->kind].proposed++;
    if (!is_right(t, shown))
        return MW_OK;
    t->tallies[shown->edits->kind].right++;
    for (size_t i = 0; i < shown->count; i++)
        MW_TRY(count_covered(t, shown, &shown->edits[i]));
    return MW_OK;
}

/* ---- Listing ---- */

static mw_status list_proposal(trial *t, const mw_proposal *p) {
    mw_text text = mw_buffer_text(p->buffer);
    bool is_new;
    seen_place place = place_of(t, p, p->edits->begin);
    /* A place is listed again whenever the number of examples has about doubled. */
    place.key += (uint64_t)ceil(p->signs[MW_SIGN_EXAMPLES] / log(2));
    MW_TRY(see(t, &t->listed, place, &is_new));
    if (!is_new || p->is_use)
        return MW_OK;
    json_t *row = json_object(), *signs = json_array();
    for (size_t i = 0; i < MW_SIGN_COUNT; i++)
        json_array_append_new(signs, api_number(p->signs[i]));
    api_set_text(row, "commit", t->replay.commit.id);
    api_set(row, "old", api_string(text.bytes + p->edits->begin, p->edits->end - p->edits->begin));
    api_set(row, "new", api_string(p->edits->new.at, p->edits->new.count));
    api_set(row, "right", json_boolean(is_right(t, p)));
    api_set(row, "chance", json_real(mw_chance_of(p->signs)));
    api_set(row, "signs", signs);
    return print_json(row, &t->c->error);
}

/* With the whole file, so that a parser can say whether the edit breaks it. */
static mw_status list_shown(trial *t, const mw_next_edit *shown) {
    mw_text text = mw_buffer_text(shown->proposal->buffer);
    mw_replacement edit = shown->whole;
    json_t *row = json_object();
    api_set_text(row, "shown_in", shown->proposal->buffer->name);
    api_set(row, "before", api_string(text.bytes, edit.begin));
    api_set(row, "replaced", api_string(text.bytes + edit.begin, edit.end - edit.begin));
    api_set(row, "with", api_string(edit.with.bytes, edit.with.length));
    api_set(row, "after", api_string(text.bytes + edit.end, text.length - edit.end));
    return print_json(row, &t->c->error);
}

/* ---- Replaying ---- */

static mw_status ask_at(trial *t, replayed_file *file, size_t cursor) {
    mw_editor *editor = &t->replay.editor;
    bool lists = cli_is_on(t->c, "list"), is_new;
    const mw_next_edit *shown = mw_find_next_edit(editor, file->buffer, cursor, true);
    for (size_t i = 0; lists && i < editor->proposals.count; i++)
        MW_TRY(list_proposal(t, &editor->proposals.at[i]));
    if (!shown)
        return MW_OK;
    MW_TRY(judge(t, shown->proposal, &is_new));
    if (lists && is_new)
        MW_TRY(list_shown(t, shown));
    if (is_new && !is_right(t, shown->proposal))
        mw_decline_next_edit(editor);
    return MW_OK;
}

static mw_status replay_hunk(trial *t, replayed_file *file, hunk own) {
    const changed_file *change = file->change;
    t->file = file;
    if (!is_in_place(change, own)) {
        t->tallies[MW_DELETES_LINES].lines +=
            lines_between(change->old, own.old_begin, own.old_end);
        t->tallies[MW_ADDS_LINES].lines += lines_between(change->new, own.new_begin, own.new_end);
        replay_write(&t->replay, file, own.new_begin, own.new_end, own.old_end - own.old_begin);
        t->done = own.old_end;
        return ask_at(t, file, own.new_end);
    }
    for (size_t old = own.old_begin, new = own.new_begin; old < own.old_end; old = t->done) {
        size_t new_end = mw_next_line(mw_text_of(change->new), new);
        t->done = mw_next_line(mw_text_of(change->old), old);
        t->tallies[MW_CHANGES_LINE].lines++;
        replay_write(&t->replay, file, new, new_end, t->done - old);
        MW_TRY(ask_at(t, file, new));
        new = new_end;
    }
    return MW_OK;
}

static mw_status replay_commit(trial *t) {
    replay *r = &t->replay;
    size_t count = r->commit.files.count;
    t->commits++;
    if (!count)
        t->skipped++;
    t->counted.count = 0;
    t->listed.count = 0;
    t->covered.count = 0;
    for (size_t i = 0; i < count; i++)
        MW_TRY(replay_open_file(r, &r->files[i], &t->c->error));
    for (replayed_file *file = r->files; file < r->files + count; file++)
        for (; file->applied < file->change->hunks.count; file->applied++)
            MW_TRY(replay_hunk(t, file, file->change->hunks.at[file->applied]));
    return MW_OK;
}

/* ---- The report ---- */

static mw_status report_json(const trial *t) {
    json_t *row = json_object();
    size_t proposed = 0, right = 0;
    api_set_count(row, "commits", t->commits);
    api_set_count(row, "skipped", t->skipped);
    for (size_t kind = 0; kind < MW_COUNT(KINDS); kind++) {
        edit_tally own = t->tallies[kind];
        proposed += own.proposed;
        right += own.right;
        api_set(row, KINDS[kind],
                json_pack("{sIsIsIsI}", "proposed", (json_int_t)own.proposed, "right",
                          (json_int_t)own.right, "lines", (json_int_t)own.lines, "covered",
                          (json_int_t)own.covered));
    }
    api_set_count(row, "proposed", proposed);
    api_set_count(row, "right", right);
    api_set_count(row, "changed_lines", t->tallies[MW_CHANGES_LINE].lines);
    api_set_count(row, "covered", t->tallies[MW_CHANGES_LINE].covered);
    return print_json(row, &t->c->error);
}

static mw_status report(const trial *t) {
    if (cli_is_on(t->c, "json"))
        return report_json(t);
    puts("| Lines   | Proposals | Right | Lines covered |\n|---|---|---|---|");
    for (size_t kind = 0; kind < MW_COUNT(KINDS); kind++) {
        edit_tally own = t->tallies[kind];
        printf("| %-7s | %9zu | %4.0f%% | %12.1f%% |\n", KINDS[kind], own.proposed,
               100 * (double)own.right / fmax((double)own.proposed, 1),
               100 * (double)own.covered / fmax((double)own.lines, 1));
    }
    printf("\n%zu lines were changed in place, in %zu commits; %zu of those were skipped.\n",
           t->tallies[MW_CHANGES_LINE].lines, t->commits, t->skipped);
    return MW_OK;
}

static mw_status run_trial(trial *t) {
    cli *c = t->c;
    int64_t wanted = USUAL_COMMITS;
    MW_TRY(replay_open(&t->replay, cli_text(c, "edits"), (mw_editor_client){0}, &c->error));
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &wanted, &c->error));
    for (bool found = true; found && t->commits < (size_t)wanted;) {
        progress_show(&c->bar, "editing", t->commits, (uint64_t)wanted);
        MW_TRY(replay_next(&t->replay, &found, &c->error));
        if (found)
            MW_TRY(replay_commit(t));
    }
    progress_end(&c->bar);
    return cli_is_on(c, "list") ? MW_OK : report(t);
}

mw_status replay_edits(cli *c) {
    trial t = {.c = c};
    mw_status status = run_trial(&t);
    replay_close(&t.replay);
    free(t.counted.at);
    free(t.listed.at);
    free(t.covered.at);
    return status;
}
