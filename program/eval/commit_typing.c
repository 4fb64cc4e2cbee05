/* The typist writes blocks that recent commits added, in the project as it then was: the commit's
 * parent, and the hunks that its diff lists earlier. */
#include "commits.h"

#include "replay.h"
#include "text/syntax.h"
#include "typist.h"

enum {
    USUAL_BLOCKS = 16,
    /* In bytes: about a line, and about five. No commit then counts for much more than another. */
    SHORTEST_BLOCK = 60,
    LONGEST_BLOCK = 240,
    BANDS = 10
};

static const double CONFIDENCES[] = {0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

typedef struct {
    replayed_file *file;
    size_t hunk;       /* which of the file's */
    size_t begin, end; /* in its new text, without the last line's end */
} block;

/* One for each confidence. */
typedef struct {
    size_t cursor;
    size_t counts_from; /* where a suggestion next tells something about confidence */
    typist_tally tally;
} typist;

typedef struct {
    cli *c;
    replay replay;
    size_t blocks;
    typist typists[MW_COUNT(CONFIDENCES)];
    struct {
        double shown, right, confidence;
    } bands[BANDS];

    /* The last answer. */
    bool was_short;
    mw_bytes shown;
    double confidence;
    mw_status failure;
} trial;

/* ---- Blocks ---- */

/* The hunk's first whole lines, less blank ones before them. */
static block block_of(replayed_file *file, size_t index) {
    hunk own = file->change->hunks.at[index];
    mw_text text = {file->change->new.at, own.new_end};
    size_t begin = own.new_begin;
    while (begin < text.length && mw_ends_line((unsigned char)text.bytes[begin]))
        begin++;
    block b = {file, index, begin, begin};
    for (size_t at = begin; at < text.length; at = mw_next_line(text, at)) {
        size_t end = mw_line_end(text, at);
        if (end - begin > LONGEST_BLOCK)
            break;
        if (end > at)
            b.end = end;
    }
    return b;
}

static bool is_code(const char *name) {
    const mw_language *language = mw_language_of((mw_text){0}, mw_string_text(name));
    return language && !mw_is_json(language) && !strstr(name, ".y") && !strstr(name, ".toml");
}

/* One block of code from each commit, chosen by its id. False if it adds none. */
static bool choose_block(replay *r, block *chosen) {
    uint64_t best = 0, id = mw_hash_bytes(mw_string_text(r->commit.id));
    for (size_t at = 0; at < r->commit.files.count; at++) {
        const changed_file *file = r->files[at].change;
        for (size_t i = 0; is_code(file->name) && i < file->hunks.count; i++) {
            block own = block_of(&r->files[at], i);
            uint64_t lot = mw_mix(id, mw_mix(i, at));
            if (own.end - own.begin >= SHORTEST_BLOCK && lot > best) {
                best = lot;
                *chosen = own;
            }
        }
    }
    return best > 0;
}

static size_t hunks_before(const block *b, const replayed_file *file) {
    return file == b->file ? b->hunk : file->change->hunks.count;
}

/* For a program that has another typist, or another editor, write the same block. */
static mw_status list_block(trial *t, const block *b) {
    json_t *row = json_object(), *earlier = json_array();
    for (const replayed_file *file = t->replay.files; file <= b->file; file++)
        for (size_t i = 0; i < hunks_before(b, file); i++) {
            hunk own = file->change->hunks.at[i];
            const char *name = file->change->name;
            json_array_append_new(earlier,
                                  json_pack("[oIIII]", api_string(name, strlen(name)),
                                            (json_int_t)own.old_begin, (json_int_t)own.old_end,
                                            (json_int_t)own.new_begin, (json_int_t)own.new_end));
        }
    api_set_text(row, "commit", t->replay.commit.id);
    api_set_text(row, "parent", t->replay.commit.parent);
    api_set(row, "earlier", earlier);
    api_set_text(row, "file", b->file->change->name);
    api_set_count(row, "begin", b->begin);
    api_set_count(row, "end", b->end);
    api_set_count(row, "below", b->file->change->hunks.at[b->hunk].old_end);
    return print_json(row, &t->c->error);
}

static mw_status write_earlier_hunks(trial *t, const block *b) {
    for (replayed_file *file = t->replay.files; file <= b->file; file++) {
        MW_TRY(replay_open_file(&t->replay, file, &t->c->error));
        for (; file->applied < hunks_before(b, file); file->applied++) {
            hunk own = file->change->hunks.at[file->applied];
            replay_write(&t->replay, file, own.new_begin, own.new_end, own.old_end - own.old_begin);
        }
    }
    return MW_OK;
}

/* The block's line is empty at first, and the old text follows it. */
static void open_line(trial *t, const block *b) {
    const changed_file *change = b->file->change;
    hunk own = change->hunks.at[b->hunk];
    bool is_crlf = b->end < change->new.count && change->new.at[b->end] == '\r';
    replay_write(&t->replay, b->file, own.new_begin, b->begin, own.old_end - own.old_begin);
    mw_editor_change(&t->replay.editor, b->file->buffer,
                     (mw_replacement){.begin = b->begin,
                                      .end = b->begin,
                                      .with = mw_string_text(is_crlf ? "\r\n" : "\n"),
                                      .is_by_hand = true});
}

/* ---- Asking ---- */

static void on_answer(void *user, const mw_ghost_answer *answer) {
    trial *t = user;
    mw_suggestion first = answer->count ? answer->items[0] : (mw_suggestion){.text = ""};
    t->was_short = answer->is_from_short_window;
    t->confidence = first.probability;
    if (!mw_set_bytes(&t->shown, (mw_text){first.text, first.length}))
        t->failure = mw_no_memory(&t->c->error);
    if (answer->failure)
        t->failure = mw_fail(&t->c->error, answer->failure->status, "%s", answer->failure->message);
}

static void ask_once(trial *t, mw_buffer *buffer, size_t cursor) {
    mw_editor *editor = &t->replay.editor;
    mw_ghost_ask(editor, (mw_ghost_request){MW_GHOST_TEXT, buffer, cursor, .end = cursor});
    while (mw_editor_is_busy(editor))
        mw_scheduler_turn(&editor->scheduler);
}

/* The typist pauses until the long window has been read, so no answer depends on timing. */
static mw_status ask(trial *t, mw_buffer *buffer, size_t cursor) {
    ask_once(t, buffer, cursor);
    if (t->was_short)
        ask_once(t, buffer, cursor);
    return t->failure;
}

/* ---- Typing ---- */

/* The typist types into a suggestion only if it is wrong, so its rest, shown again, would tell
 * nothing about confidence. Returns the bytes after which the next one counts. */
static size_t count_in_band(trial *t, mw_text truth) {
    size_t band = MW_MIN((size_t)(t->confidence * BANDS), (size_t)BANDS - 1);
    size_t right = mw_common_bytes(t->shown.at, truth.bytes, MW_MIN(t->shown.count, truth.length));
    t->bands[band].shown++;
    t->bands[band].confidence += t->confidence;
    if (right < t->shown.count)
        return right + 1;
    t->bands[band].right++;
    return right;
}

/* The typists who stand at one offset go one after another, so that they share rows. */
static mw_status type_at(trial *t, const block *b, size_t cursor) {
    mw_text new = mw_text_of(b->file->change->new), truth = mw_part(new, cursor, new.length);
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++) {
        typist *own = &t->typists[i];
        if (own->cursor != cursor)
            continue;
        MW_TRY(mw_settings_set(&t->replay.editor.settings, "min_confidence", CONFIDENCES[i],
                               &t->c->error));
        MW_TRY(ask(t, b->file->buffer, cursor));
        if (t->shown.count && cursor >= own->counts_from)
            own->counts_from = cursor + count_in_band(t, truth);
        own->cursor += typist_press(&own->tally, truth, mw_text_of(t->shown), false);
    }
    return MW_OK;
}

static mw_status type_block(trial *t, const block *b) {
    MW_TRY(history_fill(t->replay.history, t->replay.editor.workspace.project, &t->c->error));
    MW_TRY(write_earlier_hunks(t, b));
    open_line(t, b);
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++) {
        t->typists[i].cursor = b->begin;
        t->typists[i].counts_from = b->begin;
    }
    for (size_t cursor = b->begin; cursor < b->end; cursor++) {
        MW_TRY(type_at(t, b, cursor));
        replay_write(&t->replay, b->file, cursor, cursor + 1, 0);
    }
    return MW_OK;
}

/* ---- The report ---- */

static mw_status report_json(trial *t) {
    for (size_t i = 0; i < MW_COUNT(CONFIDENCES); i++) {
        typist_tally own = t->typists[i].tally;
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
        printf("| %14.1f | %9.1f%% | %5.1f |\n", CONFIDENCES[i],
               100 * typist_saved(t->typists[i].tally), typist_wrong(t->typists[i].tally));
    puts("\n| Confidence | Shown | Right |\n|---|---|---|");
    for (size_t i = 0; i < BANDS; i++)
        if (t->bands[i].shown)
            printf("| %9.0f%% | %5.0f | %4.0f%% |\n",
                   100 * t->bands[i].confidence / t->bands[i].shown, t->bands[i].shown,
                   100 * t->bands[i].right / t->bands[i].shown);
    printf("\n%zu characters in %zu blocks. Wrong suggestions are per 100 characters.\n",
           t->typists->tally.characters, t->blocks);
}

/* Work between keys changes no answer, and nobody waits here. */
static mw_status load_model(trial *t) {
    cli *c = t->c;
    mw_editor *editor = &t->replay.editor;
    MW_TRY(cli_open_model(c));
    MW_TRY(api_read_settings(c->fields, mw_model_vocab(c->model), &editor->settings, &c->error));
    MW_TRY(mw_settings_set(&editor->settings, "ahead", false, &c->error));
    mw_editor_set_session(editor, mw_model_session(c->model));
    MW_ALLOCATED(editor->workspace.project, &c->error);
    return MW_OK;
}

static mw_status run_trial(trial *t) {
    cli *c = t->c;
    bool lists = cli_is_on(c, "list");
    int64_t wanted = USUAL_BLOCKS;
    mw_editor_client client = {.on_answer = on_answer, .user = t};
    MW_TRY(replay_open(&t->replay, cli_text(c, "commits"), client, &c->error));
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &wanted, &c->error));
    if (!lists)
        MW_TRY(load_model(t));
    for (bool found = true; found && t->blocks < (size_t)wanted;) {
        block b = {0};
        progress_show(&c->bar, "typing", t->blocks, (uint64_t)wanted);
        MW_TRY(replay_next(&t->replay, &found, &c->error));
        if (!choose_block(&t->replay, &b))
            continue;
        t->blocks++;
        MW_TRY(lists ? list_block(t, &b) : type_block(t, &b));
    }
    progress_end(&c->bar);
    if (!t->blocks)
        return mw_fail(&c->error, MW_ERROR_FORMAT, "no commit of %s adds a block of code",
                       cli_text(c, "commits"));
    if (lists)
        return MW_OK;
    if (cli_is_on(c, "json"))
        return report_json(t);
    report(t);
    return MW_OK;
}

mw_status type_commits(cli *c) {
    trial t = {.c = c};
    mw_status status = run_trial(&t);
    replay_close(&t.replay);
    free(t.shown.at);
    return status;
}
