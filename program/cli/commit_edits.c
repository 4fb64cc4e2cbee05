/* Replays commits in the order of their diffs, and asks for the next edit after each changed line.
 * A proposal is right if the commit has that line. Each counts once, and a wrong one is declined.
 */
#include "commits.h"

#include "history.h"
#include "proposals.h"
#include "text/characters.h"

/* A line that was proposed, by its place in the old text. */
typedef struct {
    const changed_file *file;
    size_t at;
    uint64_t key;
} seen_line;

typedef struct {
    size_t proposed, right, covered;
} score;

typedef struct {
    cli *c;
    history *history;
    bool with_model;
    size_t commits, skipped, lines; /* those changed in place */
    score score;

    commit *commit;
    MW_ARRAY(seen_line) right, listed;
} replay;

static size_t next_line(mw_bytes text, size_t at) {
    const char *end = memchr(text.at + at, '\n', text.count - at);
    return end ? (size_t)(end - text.at) + 1 : text.count;
}

static size_t lines_between(mw_bytes text, size_t at, size_t end) {
    size_t count = 0;
    for (; at < end; at = next_line(text, at))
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
static seen_line line_of(const replay *r, const proposal *p) {
    const changed_file *file = r->commit->files.at;
    while (&file->buffer != p->file)
        file++;
    return (seen_line){file, file->old.count - (p->file->text.count - p->line), p->key.proposal};
}

static bool is_right(seen_line line, const proposal *p, bool *in_place) {
    const changed_file *file = line.file;
    mw_text new = {file->new.at, file->new.count};
    for (const hunk *own = file->hunks.at + file->applied; own < file->hunks.at + file->hunks.count;
         own++) {
        if (line.at < own->old_begin || line.at >= own->old_end)
            continue;
        size_t number = lines_between(file->old, own->old_begin, line.at);
        *in_place = is_in_place(file, *own);
        for (size_t at = own->new_begin, i = 0; at < own->new_end;
             at = next_line(file->new, at), i++)
            if ((!*in_place || i == number) && mw_same_text(mw_part(new, at, mw_line_end(new, at)),
                                                            (mw_text){p->new.at, p->new.count}))
                return true;
    }
    return false;
}

static bool is_among(const seen_line *lines, size_t count, seen_line line) {
    for (size_t i = 0; i < count; i++)
        if (lines[i].file == line.file && lines[i].at == line.at && lines[i].key == line.key)
            return true;
    return false;
}

/* ---- Asking ---- */

static mw_status ask_model(replay *r, proposal *p) {
    api_call calls[2] = {0};
    mw_job *jobs[2] = {0};
    mw_status status = MW_OK;
    for (size_t i = 0; i < 2 && status == MW_OK; i++) {
        json_t *fields = proposal_question(p, i);
        status = api_read_call(r->c->model, NULL, MW_SCORE, fields, &calls[i], &r->c->error);
        mw_request request = api_request(&calls[i], 0);
        status = status == MW_OK
                     ? mw_job_start(mw_model_session(r->c->model), &request, &jobs[i], &r->c->error)
                     : status;
        json_decref(fields);
    }
    if (status == MW_OK && mw_job_wait(jobs[0], NULL) == MW_OK &&
        mw_job_wait(jobs[1], NULL) == MW_OK)
        score_proposal(p, mw_job_result(jobs[0])->logprob, mw_job_result(jobs[1])->logprob);
    for (size_t i = 0; i < 2; i++) {
        mw_job_free(jobs[i]);
        api_call_release(&calls[i]);
    }
    return status;
}

static mw_status list_proposal(replay *r, const proposal *p) {
    seen_line line = line_of(r, p);
    bool in_place = false;
    if (is_among(r->listed.at, r->listed.count, line))
        return MW_OK;
    MW_ALLOCATED(MW_PUSH(&r->listed, line), &r->c->error);
    json_t *signs = json_array();
    for (size_t i = 0; i < SIGN_COUNT; i++)
        json_array_append_new(signs, api_number(p->signs[i]));
    return print_json(json_pack("{sssososbsfso}", "commit", r->commit->id, "old",
                                api_string(p->old.at, p->old.count), "new",
                                api_string(p->new.at, p->new.count), "right",
                                is_right(line, p, &in_place), "chance", proposal_chance(p), "signs",
                                signs),
                      &r->c->error);
}

static mw_status judge_best(replay *r, proposals *found) {
    for (proposal *p = found->at; p < found->at + found->count; p++) {
        MW_TRY(r->with_model ? ask_model(r, p) : MW_OK);
        MW_TRY(cli_is_on(r->c, "list") ? list_proposal(r, p) : MW_OK);
    }
    const proposal *best = best_proposal(found);
    bool in_place = false;
    if (!best || is_among(r->right.at, r->right.count, line_of(r, best)))
        return MW_OK;
    r->score.proposed++;
    if (!is_right(line_of(r, best), best, &in_place)) {
        decline_proposal(best->file, best->key);
        return MW_OK;
    }
    r->score.right++;
    r->score.covered += in_place;
    MW_ALLOCATED(MW_PUSH(&r->right, line_of(r, best)), &r->c->error);
    return MW_OK;
}

static mw_status ask_at(replay *r, changed_file *file, size_t cursor) {
    proposals found;
    find_proposals(r->commit->buffers, &file->buffer, cursor, &found);
    mw_status status = judge_best(r, &found);
    release_proposals(&found);
    return status;
}

/* ---- Replaying ---- */

static mw_status replay_hunk(replay *r, changed_file *file, hunk own) {
    if (!is_in_place(file, own)) {
        MW_ALLOCATED(
            commit_write(r->commit, file, own.new_begin, own.new_end, own.old_end - own.old_begin),
            &r->c->error);
        return ask_at(r, file, own.new_end);
    }
    for (size_t old = own.old_begin, new = own.new_begin; old < own.old_end; r->lines++) {
        size_t old_end = next_line(file->old, old), new_end = next_line(file->new, new);
        MW_ALLOCATED(commit_write(r->commit, file, new, new_end, old_end - old), &r->c->error);
        MW_TRY(ask_at(r, file, new));
        old = old_end;
        new = new_end;
    }
    return MW_OK;
}

static mw_status replay_commit(replay *r) {
    r->commits++;
    r->skipped += !r->commit->files.count;
    r->right.count = r->listed.count = 0;
    for (changed_file *file = r->commit->files.at;
         file < r->commit->files.at + r->commit->files.count; file++)
        for (; file->applied < file->hunks.count; file->applied++)
            MW_TRY(replay_hunk(r, file, file->hunks.at[file->applied]));
    return MW_OK;
}

static mw_status replay_all(replay *r, size_t wanted) {
    MW_TRY(history_open(cli_text(r->c, "edits"), &r->history, &r->c->error));
    if (r->with_model)
        MW_TRY(cli_open_model(r->c));
    for (bool found = true; found && r->commits < wanted;) {
        commit next;
        progress_show(&r->c->bar, "editing", r->commits, wanted);
        mw_status status = history_next(r->history, r->commit = &next, &found, &r->c->error);
        status = status == MW_OK && found ? replay_commit(r) : status;
        commit_release(&next);
        r->commit = NULL;
        MW_TRY(status);
    }
    progress_end(&r->c->bar);
    return MW_OK;
}

static mw_status report(const replay *r) {
    score s = r->score;
    double right = (double)s.right / fmax((double)s.proposed, 1),
           covered = (double)s.covered / fmax((double)r->lines, 1);
    if (cli_is_on(r->c, "json"))
        return print_json(json_pack("{sbsIsIsIsIsIsI}", "model", r->with_model, "commits",
                                    (json_int_t)r->commits, "skipped", (json_int_t)r->skipped,
                                    "changed_lines", (json_int_t)r->lines, "proposed",
                                    (json_int_t)s.proposed, "right", (json_int_t)s.right, "covered",
                                    (json_int_t)s.covered),
                          &r->c->error);
    if (!r->with_model)
        puts("| The model's filter | Proposals | Right | Changed lines covered "
             "|\n|---|---|---|---|");
    printf("| %-18s | %9zu | %4.0f%% | %20.1f%% |\n", r->with_model ? "with" : "without",
           s.proposed, 100 * right, 100 * covered);
    if (r->with_model)
        printf("\n%zu lines were changed in place, in %zu commits; %zu of those were skipped.\n",
               r->lines, r->commits, r->skipped);
    return MW_OK;
}

mw_status replay_edits(cli *c) {
    int64_t wanted = 200;
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &wanted, &c->error));
    for (int with_model = 0; with_model < 2; with_model++) {
        if (cli_is_on(c, "list") && with_model != (cli_text(c, "model") != NULL))
            continue; /* a list has the model's scores only if a model is named */
        replay r = {c, .with_model = with_model};
        mw_status status = replay_all(&r, (size_t)wanted);
        history_close(r.history);
        free(r.right.at);
        free(r.listed.at);
        MW_TRY(status == MW_OK && !cli_is_on(c, "list") ? report(&r) : status);
    }
    return MW_OK;
}
