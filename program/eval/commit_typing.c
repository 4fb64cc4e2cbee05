/* The typist writes blocks that recent commits added, in the project as it then was: the commit's
 * parent, and the hunks that its diff lists earlier. */
#include "commits.h"

#include "desk.h"
#include "replay.h"
#include "text/syntax.h"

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
    size_t hunk; /* which of the file's */
    size_t begin,
        end; /* in its new text, without the first line's indentation or the last one's end */
} block;

/* One for each confidence. */
typedef struct {
    double min_confidence;
    size_t cursor;
    size_t counts_from; /* where a suggestion next tells something about confidence */
    typist_tally tally;
} typist;

typedef struct {
    cli *c;
    replay replay;
    size_t blocks;
    desk desk;
    typist typists[MW_COUNT(CONFIDENCES)];
    size_t typist_count;
    struct {
        double shown, right, confidence;
    } bands[BANDS];
} trial;

/* ---- Blocks ---- */

/* The hunk's first whole lines, less blank ones before them. */
static block block_of(replayed_file *file, size_t index) {
    hunk own = file->change->hunks.at[index];
    mw_text text = {file->change->new.at, own.new_end};
    size_t begin = own.new_begin;
    while (begin < text.length && mw_ends_line((unsigned char)text.bytes[begin]))
        begin++;
    size_t first = mw_skip_blanks(text, begin);
    block b = {file, index, first, first};
    for (size_t at = begin; at < text.length; at = mw_next_line(text, at)) {
        size_t end = mw_line_end(text, at);
        if (end - begin > LONGEST_BLOCK)
            break;
        if (end > MW_MAX(at, first))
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
            if (own.end - mw_line_start(mw_text_of(file->new), own.begin) >= SHORTEST_BLOCK &&
                lot > best) {
                best = lot;
                *chosen = own;
            }
        }
    }
    return best > 0;
}

/* Where the hunk's own text ends. What follows is in the file already, so it is no right
 * suggestion. */
static size_t end_of_truth(const block *b) {
    size_t end = b->file->change->hunks.at[b->hunk].new_end;
    while (end > b->end && mw_ends_line((unsigned char)b->file->change->new.at[end - 1]))
        end--;
    return end;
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
    api_set_count(row, "hunk_end", end_of_truth(b));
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

/* ---- Typing ---- */

/* The typist types into a suggestion only if it is wrong, so its rest, shown again, would tell
 * nothing about confidence. Returns the bytes after which the next one counts. */
static size_t count_in_band(trial *t, mw_text truth) {
    const mw_bytes *shown = &t->desk.shown;
    size_t band = MW_MIN((size_t)(t->desk.confidence * BANDS), (size_t)BANDS - 1);
    size_t right = mw_common_bytes(shown->at, truth.bytes, MW_MIN(shown->count, truth.length));
    t->bands[band].shown++;
    t->bands[band].confidence += t->desk.confidence;
    if (right < shown->count)
        return right + 1;
    t->bands[band].right++;
    return right;
}

/* The typists who stand at one offset go one after another, so that they share rows. The first is
 * shown the most, and fills the bands. */
static mw_status type_at(trial *t, desk_passage passage, size_t cursor) {
    mw_text truth = mw_part(passage.text, cursor, passage.text.length);
    for (typist *own = t->typists; own < t->typists + t->typist_count; own++) {
        if (own->cursor != cursor)
            continue;
        MW_TRY(mw_settings_set(&t->replay.editor.settings, "min_confidence", own->min_confidence,
                               &t->c->error));
        MW_TRY(desk_ask(&t->desk, passage.buffer, cursor));
        if (own == t->typists && t->desk.shown.count && cursor >= own->counts_from)
            own->counts_from = cursor + count_in_band(t, truth);
        own->cursor += typist_press(&own->tally, truth, mw_text_of(t->desk.shown), false);
    }
    return MW_OK;
}

/* For bench/fit_endings.py, which can then try any costs without the model. */
static mw_status list_ends_at(trial *t, desk_passage passage, size_t cursor) {
    mw_text truth = mw_part(passage.text, cursor, passage.text.length);
    MW_TRY(desk_ask(&t->desk, passage.buffer, cursor));
    json_t *row = json_object(), *ends = json_array();
    for (size_t i = 0; i < t->desk.ends.count; i++) {
        mw_possible_end end = t->desk.ends.at[i];
        json_array_append_new(ends, json_pack("{sIsfsbsb}", "keys", (json_int_t)end.keys, "chance",
                                              end.chance, "is_in_later_line", end.is_in_later_line,
                                              "right", mw_starts_with(truth, end.text)));
    }
    api_set(row, "is_first", json_boolean(cursor == passage.begin));
    api_set(row, "ends", ends);
    return print_json(row, &t->c->error);
}

static mw_status type_block(trial *t, const block *b) {
    MW_TRY(history_fill(t->replay.history, t->replay.editor.workspace.project, &t->c->error));
    MW_TRY(write_earlier_hunks(t, b));
    open_line(t, b);
    desk_passage passage = {
        b->file->buffer, {b->file->change->new.at, end_of_truth(b)}, b->begin, b->end};
    if (cli_is_on(t->c, "keep_time"))
        return desk_type_in_time(&t->desk, passage, &t->typists->tally);
    for (size_t i = 0; i < t->typist_count; i++) {
        t->typists[i].cursor = b->begin;
        t->typists[i].counts_from = b->begin;
    }
    for (size_t cursor = b->begin, next; cursor < b->end; cursor = next) {
        MW_TRY(cli_is_on(t->c, "endings") ? list_ends_at(t, passage, cursor)
                                          : type_at(t, passage, cursor));
        next = cursor + typist_key_length(mw_part(passage.text, cursor, passage.text.length));
        desk_write(&t->desk, passage, cursor, next);
    }
    return MW_OK;
}

/* ---- The report ---- */

static mw_status report_bands(trial *t) {
    bool is_json = cli_is_on(t->c, "json");
    if (!is_json)
        puts("\n| Confidence | Shown | Right |\n|---|---|---|");
    for (size_t i = 0; i < BANDS; i++) {
        double shown = t->bands[i].shown, right = t->bands[i].right;
        if (shown && is_json)
            MW_TRY(
                print_json(json_pack("{sfsfsfsf}", "band", (double)i / BANDS, "shown", shown,
                                     "right", right, "confidence", t->bands[i].confidence / shown),
                           &t->c->error));
        else if (shown)
            printf("| %9.0f%% | %5.0f | %4.0f%% |\n", 100 * t->bands[i].confidence / shown, shown,
                   100 * right / shown);
    }
    return MW_OK;
}

static mw_status report(trial *t) {
    bool is_json = cli_is_on(t->c, "json");
    if (!is_json)
        puts("| min_confidence " DESK_COLUMNS "\n|---|---|---|---|---|");
    for (const typist *own = t->typists; own < t->typists + t->typist_count; own++) {
        if (!is_json)
            printf("| %14.2f ", own->min_confidence);
        MW_TRY(desk_report(&t->desk, json_pack("{sf}", "min_confidence", own->min_confidence),
                           own->tally));
    }
    if (!cli_is_on(t->c, "keep_time"))
        MW_TRY(report_bands(t));
    if (!is_json)
        printf("\n%zu characters in %zu blocks. Wrong suggestions are per 100 characters.\n",
               t->typists->tally.characters, t->blocks);
    return MW_OK;
}

/* ---- The trial ---- */

/* Against the clock, several typists would share what each has to wait for. */
static void choose_typists(trial *t) {
    const mw_settings *settings = &t->replay.editor.settings;
    if (MW_WAS_SET(settings, min_confidence)) {
        t->typists[t->typist_count++].min_confidence = settings->min_confidence;
    } else if (cli_is_on(t->c, "keep_time")) {
        t->typists[t->typist_count++].min_confidence = MW_INLINE_CONFIDENCE;
    } else {
        for (; t->typist_count < MW_COUNT(CONFIDENCES); t->typist_count++)
            t->typists[t->typist_count].min_confidence = CONFIDENCES[t->typist_count];
    }
}

static mw_status run_trial(trial *t) {
    cli *c = t->c;
    bool lists = cli_is_on(c, "list");
    int64_t wanted = USUAL_BLOCKS;
    t->desk = (desk){c, .editor = &t->replay.editor};
    MW_TRY(replay_open(&t->replay, cli_text(c, "commits"), desk_client(&t->desk), &c->error));
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &wanted, &c->error));
    if (!lists)
        MW_TRY(desk_load_model(&t->desk));
    choose_typists(t);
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
    return lists || cli_is_on(c, "endings") ? MW_OK : report(t);
}

mw_status type_commits(cli *c) {
    trial t = {.c = c};
    mw_status status = run_trial(&t);
    replay_close(&t.replay);
    desk_release(&t.desk);
    return status;
}
