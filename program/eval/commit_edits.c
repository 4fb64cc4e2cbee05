/* Replays commits in the order of their diffs, and asks for the next edit after each changed line.
 * A proposal is right if the commit has that line. Each counts once, and a wrong one is declined.
 */
#include "commits.h"

#include "replay.h"
#include "text/characters.h"

enum {
    USUAL_COMMITS = 200
};

/* A line that was proposed, by its offset in the old text. */
typedef struct {
    const replayed_file *file;
    size_t at;
    uint64_t key;
} seen_line;

typedef MW_ARRAY(seen_line) seen_lines;

typedef struct {
    cli *c;
    replay replay;
    size_t commits, skipped, lines; /* those changed in place */
    size_t proposed, right, covered;
    seen_lines counted, listed; /* in this commit */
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

/* A buffer ends as the old text does, from the last change on. */
static seen_line line_of(const trial *t, const mw_proposal *p) {
    const replayed_file *file = t->replay.files;
    while (file->buffer != p->buffer)
        file++;
    size_t from_end = p->buffer->text.count - p->line;
    return (seen_line){file, file->change->old.count - from_end, p->key.proposal};
}

/* The hunk still to come that holds the line, or NULL. */
static const hunk *hunk_of(seen_line line) {
    const changed_file *file = line.file->change;
    for (size_t i = line.file->applied; i < file->hunks.count; i++)
        if (line.at >= file->hunks.at[i].old_begin && line.at < file->hunks.at[i].old_end)
            return &file->hunks.at[i];
    return NULL;
}

static bool is_right(seen_line line, const mw_proposal *p) {
    const changed_file *file = line.file->change;
    const hunk *own = hunk_of(line);
    if (!own)
        return false;
    mw_text new = mw_text_of(file->new);
    size_t number = lines_between(file->old, own->old_begin, line.at), i = 0;
    bool may_move = !is_in_place(file, *own);
    for (size_t at = own->new_begin; at < own->new_end; at = mw_next_line(new, at), i++)
        if ((may_move || i == number) && mw_same_text(mw_line_at(new, at), mw_text_of(p->new)))
            return true;
    return false;
}

static bool is_among(const seen_lines *lines, seen_line line) {
    for (size_t i = 0; i < lines->count; i++)
        if (lines->at[i].file == line.file && lines->at[i].at == line.at &&
            lines->at[i].key == line.key)
            return true;
    return false;
}

/* ---- Asking ---- */

static mw_status list_proposal(trial *t, const mw_proposal *p) {
    seen_line line = line_of(t, p);
    if (is_among(&t->listed, line))
        return MW_OK;
    MW_ALLOCATED(MW_PUSH(&t->listed, line), &t->c->error);
    json_t *row = json_object(), *signs = json_array();
    for (size_t i = 0; i < MW_SIGN_COUNT; i++)
        json_array_append_new(signs, api_number(p->signs[i]));
    api_set_text(row, "commit", t->replay.commit.id);
    api_set(row, "old", api_string(p->old.at, p->old.count));
    api_set(row, "new", api_string(p->new.at, p->new.count));
    api_set(row, "right", json_boolean(is_right(line, p)));
    api_set(row, "chance", json_real(mw_chance_of(p->signs)));
    api_set(row, "signs", signs);
    return print_json(row, &t->c->error);
}

static mw_status judge(trial *t, const mw_proposal *shown) {
    seen_line line = line_of(t, shown);
    if (is_among(&t->counted, line))
        return MW_OK;
    t->proposed++;
    if (!is_right(line, shown)) {
        mw_decline_next_edit(&t->replay.editor);
        return MW_OK;
    }
    t->right++;
    if (is_in_place(line.file->change, *hunk_of(line)))
        t->covered++;
    MW_ALLOCATED(MW_PUSH(&t->counted, line), &t->c->error);
    return MW_OK;
}

static mw_status ask_at(trial *t, replayed_file *file, size_t cursor) {
    mw_editor *editor = &t->replay.editor;
    const mw_next_edit *shown = mw_find_next_edit(editor, file->buffer, cursor);
    for (size_t i = 0; cli_is_on(t->c, "list") && i < editor->proposals.count; i++)
        MW_TRY(list_proposal(t, &editor->proposals.at[i]));
    return shown ? judge(t, shown->proposal) : MW_OK;
}

/* ---- Replaying ---- */

static mw_status replay_hunk(trial *t, replayed_file *file, hunk own) {
    const changed_file *change = file->change;
    if (!is_in_place(change, own)) {
        replay_write(&t->replay, file, own.new_begin, own.new_end, own.old_end - own.old_begin);
        return ask_at(t, file, own.new_end);
    }
    for (size_t old = own.old_begin, new = own.new_begin; old < own.old_end; t->lines++) {
        size_t old_end = mw_next_line(mw_text_of(change->old), old);
        size_t new_end = mw_next_line(mw_text_of(change->new), new);
        replay_write(&t->replay, file, new, new_end, old_end - old);
        MW_TRY(ask_at(t, file, new));
        old = old_end;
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
    for (size_t i = 0; i < count; i++)
        MW_TRY(replay_open_file(r, &r->files[i], &t->c->error));
    for (replayed_file *file = r->files; file < r->files + count; file++)
        for (; file->applied < file->change->hunks.count; file->applied++)
            MW_TRY(replay_hunk(t, file, file->change->hunks.at[file->applied]));
    return MW_OK;
}

static mw_status report(const trial *t) {
    if (cli_is_on(t->c, "json")) {
        json_t *row = json_object();
        api_set_count(row, "commits", t->commits);
        api_set_count(row, "skipped", t->skipped);
        api_set_count(row, "changed_lines", t->lines);
        api_set_count(row, "proposed", t->proposed);
        api_set_count(row, "right", t->right);
        api_set_count(row, "covered", t->covered);
        return print_json(row, &t->c->error);
    }
    puts("| Proposals | Right | Changed lines covered |\n|---|---|---|");
    printf("| %9zu | %4.0f%% | %20.1f%% |\n", t->proposed,
           100 * (double)t->right / fmax((double)t->proposed, 1),
           100 * (double)t->covered / fmax((double)t->lines, 1));
    printf("\n%zu lines were changed in place, in %zu commits; %zu of those were skipped.\n",
           t->lines, t->commits, t->skipped);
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
    return status;
}
