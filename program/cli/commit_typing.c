/* The typist writes blocks that recent commits added, in the project as it then was: the commit's
 * parent, and the hunks that its diff lists earlier. */
#include "commits.h"

#include "history.h"
#include "text/syntax.h"
#include "typist.h"

enum {
    SHORTEST_BLOCK = 60, /* bytes */
    LONGEST_BLOCK = 240,
    BANDS = 10
};

static const double CONFIDENCES[] = {0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

typedef struct {
    changed_file *file;
    size_t begin, end; /* in its new text, without the last line's end */
    size_t below;      /* where the old text goes on */
} block;

typedef struct {
    cli *c;
    history *history;
    size_t blocks;
    typist_tally tallies[MW_COUNT(CONFIDENCES)];
    size_t counts_from[MW_COUNT(CONFIDENCES)];
    struct {
        double shown, right, confidence;
    } bands[BANDS];
} trial;

/* ---- Blocks ---- */

/* Its first whole lines, less blank ones before them. */
static block block_of(changed_file *file, hunk own) {
    mw_text text = {file->new.at, own.new_end};
    block b = {file, own.new_begin, own.new_begin, own.old_end};
    while (b.begin < text.length && mw_ends_line((unsigned char)text.bytes[b.begin]))
        b.end = ++b.begin;
    for (size_t at = b.begin, end;
         at < text.length && (end = mw_line_end(text, at)) - b.begin <= LONGEST_BLOCK; at = end + 1)
        b.end = end > at ? end : b.end;
    return b;
}

/* One block of code from each commit, chosen by its id. */
static bool choose_block(commit *c, block *chosen, size_t *index) {
    uint64_t best = 0;
    for (changed_file *file = c->files.at; file < c->files.at + c->files.count; file++) {
        const mw_language *language =
            mw_language_of((mw_text){0}, (mw_text){file->name, strlen(file->name)});
        bool is_code = language && !mw_is_json(language) && !strstr(file->name, ".y") &&
                       !strstr(file->name, ".toml");
        for (size_t i = 0; is_code && i < file->hunks.count; i++) {
            block own = block_of(file, file->hunks.at[i]);
            uint64_t lot = mw_mix(mw_hash_bytes((mw_text){c->id, 40}),
                                  mw_mix(i, (uint64_t)(file - c->files.at)));
            if (own.end - own.begin >= SHORTEST_BLOCK && lot > best) {
                best = lot;
                *chosen = own;
                *index = i;
            }
        }
    }
    return best;
}

static mw_status write_earlier_hunks(trial *t, commit *c, const block *b, size_t index) {
    for (changed_file *file = c->files.at; file <= b->file; file++)
        for (; file->applied < (file == b->file ? index : file->hunks.count); file->applied++) {
            hunk own = file->hunks.at[file->applied];
            MW_ALLOCATED(
                commit_write(c, file, own.new_begin, own.new_end, own.old_end - own.old_begin),
                &t->c->error);
        }
    return MW_OK;
}

static mw_status fill_project(trial *t, const commit *c, const block *b) {
    MW_TRY(history_fill(t->history, t->c->project, &t->c->error));
    for (const changed_file *file = c->files.at; file < b->file; file++) {
        history_forget(t->history, file->name);
        if (mw_project_set_file(t->c->project, file->name, file->buffer.text.at,
                                file->buffer.text.count, NULL) == MW_ERROR_MEMORY)
            return mw_no_memory(&t->c->error);
    }
    return MW_OK;
}

/* For a program that has another typist, or another editor, write the same block. */
static mw_status list_block(trial *t, const commit *c, const block *b) {
    json_t *hunks = json_array();
    for (const changed_file *file = c->files.at; file <= b->file; file++)
        for (const hunk *own = file->hunks.at; own < file->hunks.at + file->applied; own++)
            json_array_append_new(hunks,
                                  json_pack("[oIIII]", api_string(file->name, strlen(file->name)),
                                            (json_int_t)own->old_begin, (json_int_t)own->old_end,
                                            (json_int_t)own->new_begin, (json_int_t)own->new_end));
    json_t *row = json_pack("{ssssso}", "commit", c->id, "parent", c->parent, "earlier", hunks);
    api_set_text(row, "file", b->file->name);
    api_set_count(row, "begin", b->begin);
    api_set_count(row, "end", b->end);
    api_set_count(row, "below", b->below);
    api_set(row, "input_extra", recent_snippets(c->buffers, &b->file->buffer, b->begin));
    return print_json(row, &t->c->error);
}

/* ---- Typing ---- */

/* The typist types into a suggestion only if it is wrong, so its rest, shown again, would tell
 * nothing about confidence. Returns the bytes after which the next one counts. */
static size_t count(trial *t, const mw_result *shown, mw_text truth) {
    size_t band = MW_MIN((size_t)(shown->confidence * BANDS), (size_t)BANDS - 1);
    size_t right =
        mw_common_bytes(shown->text, truth.bytes, MW_MIN(shown->text_length, truth.length));
    t->bands[band].shown++;
    t->bands[band].confidence += shown->confidence;
    t->bands[band].right += right == shown->text_length;
    return right + (right < shown->text_length);
}

/* The typists who stand at one place go together, so that they share rows. */
static mw_status type_at(trial *t, const block *b, api_call *call, size_t *cursors, size_t cursor) {
    mw_text truth = {b->file->new.at + cursor, b->file->new.count - cursor};
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++) {
        mw_request request = api_request(call, 0);
        mw_job *job;
        if (cursors[i] != cursor)
            continue;
        request.text = b->file->new.at;
        request.text_length = cursor;
        MW_TRY(mw_settings_set(call->settings, "min_confidence", CONFIDENCES[i], &t->c->error));
        MW_TRY(mw_run(mw_model_session(t->c->model), &request, &job, &t->c->error));
        const mw_result *shown = mw_job_result(job);
        if (shown->text_length && cursor >= t->counts_from[i])
            t->counts_from[i] = cursor + count(t, shown, truth);
        cursors[i] +=
            typist_press(&t->tallies[i], truth, (mw_text){shown->text, shown->text_length}, false);
        mw_job_free(job);
    }
    return MW_OK;
}

/* The block's line is empty at first, and the old text follows it. */
static mw_status read_call(trial *t, const commit *c, const block *b, api_call *call) {
    json_t *fields = json_pack("{sssi}", "prompt", "", "window", EDITOR_WINDOW);
    json_object_update(fields, t->c->fields);
    api_set_text(fields, "filename", b->file->name);
    api_set(fields, "ahead", json_false());
    api_set(fields, "input_extra", recent_snippets(c->buffers, &b->file->buffer, b->begin));
    mw_status status =
        api_read_call(t->c->model, t->c->project, MW_INLINE, fields, call, &t->c->error);
    json_decref(fields);
    MW_TRY(status);
    bool crlf = b->end < b->file->new.count && b->file->new.at[b->end] == '\r';
    MW_ALLOCATED(
        MW_APPEND(&call->suffix, crlf ? "\r\n" : "\n", 1U + crlf) &&
            MW_APPEND(&call->suffix, b->file->old.at + b->below, b->file->old.count - b->below),
        &t->c->error);
    return MW_OK;
}

static mw_status type_block(trial *t, const commit *c, const block *b) {
    size_t cursors[MW_COUNT(CONFIDENCES)];
    api_call call = {0};
    for (size_t i = 0; i < MW_COUNT(cursors); i++)
        cursors[i] = t->counts_from[i] = b->begin;
    MW_TRY(fill_project(t, c, b));
    mw_status status = read_call(t, c, b, &call);
    for (size_t cursor = b->begin; status == MW_OK && cursor < b->end; cursor++)
        status = type_at(t, b, &call, cursors, cursor);
    api_call_release(&call);
    return status;
}

static mw_status try_commit(trial *t, commit *c) {
    block b = {0};
    size_t index;
    if (!choose_block(c, &b, &index))
        return MW_OK;
    t->blocks++;
    MW_TRY(write_earlier_hunks(t, c, &b, index));
    return cli_is_on(t->c, "list") ? list_block(t, c, &b) : type_block(t, c, &b);
}

/* ---- The report ---- */

static mw_status report_json(trial *t) {
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++) {
        typist_tally own = t->tallies[i];
        MW_TRY(
            print_json(json_pack("{sfsIsIsIsfsf}", "min_confidence", CONFIDENCES[i], "characters",
                                 (json_int_t)own.characters, "keys", (json_int_t)own.keys, "wrong",
                                 (json_int_t)own.wrong, "keys_saved", typist_saved(own),
                                 "wrong_per_100", typist_wrong(own)),
                       &t->c->error));
    }
    for (size_t i = 0; i < BANDS; i++)
        if (t->bands[i].shown)
            MW_TRY(print_json(json_pack("{sfsfsfsf}", "band", (double)i / BANDS, "shown",
                                        t->bands[i].shown, "right", t->bands[i].right, "confidence",
                                        t->bands[i].confidence / t->bands[i].shown),
                              &t->c->error));
    return MW_OK;
}

static void report(const trial *t) {
    puts("| min_confidence | Keys saved | Wrong |\n|---|---|---|");
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++)
        printf("| %14.1f | %9.1f%% | %5.1f |\n", CONFIDENCES[i], 100 * typist_saved(t->tallies[i]),
               typist_wrong(t->tallies[i]));
    puts("\n| Confidence | Shown | Right |\n|---|---|---|");
    for (size_t i = 0; i < BANDS; i++)
        if (t->bands[i].shown)
            printf("| %9.0f%% | %5.0f | %4.0f%% |\n",
                   100 * t->bands[i].confidence / t->bands[i].shown, t->bands[i].shown,
                   100 * t->bands[i].right / t->bands[i].shown);
    printf("\n%zu characters in %zu blocks. Wrong suggestions are per 100 characters.\n",
           t->tallies->characters, t->blocks);
}

static mw_status run_trial(trial *t) {
    cli *c = t->c;
    int64_t wanted = 16;
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &wanted, &c->error));
    MW_TRY(history_open(cli_text(c, "commits"), &t->history, &c->error));
    if (!cli_is_on(c, "list")) {
        MW_TRY(cli_open_model(c));
        MW_TRY(mw_project_new(mw_model_vocab(c->model), &c->project, &c->error));
    }
    for (bool found = true; found && t->blocks < (size_t)wanted;) {
        commit next;
        progress_show(&c->bar, "typing", t->blocks, (uint64_t)wanted);
        mw_status status = history_next(t->history, &next, &found, &c->error);
        status = status == MW_OK ? try_commit(t, &next) : status;
        commit_release(&next);
        MW_TRY(status);
    }
    progress_end(&c->bar);
    if (!t->blocks)
        return mw_fail(&c->error, MW_ERROR_FORMAT, "no commit of %s adds a block of code",
                       cli_text(c, "commits"));
    if (!cli_is_on(c, "list") && !cli_is_on(c, "json"))
        report(t);
    return !cli_is_on(c, "list") && cli_is_on(c, "json") ? report_json(t) : MW_OK;
}

mw_status type_commits(cli *c) {
    trial t = {.c = c};
    mw_status status = run_trial(&t);
    history_close(t.history);
    return status;
}
