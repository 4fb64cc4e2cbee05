#include "typing.h"

#include "desk.h"
#include "text/characters.h"
#include "text/utf8.h"
#include "typist.h"

enum {
    PASSAGE_BYTES = 150,
    CONTEXT_BYTES = 600,
    SUFFIX_BYTES = 300,
    TOGETHER = 8, /* passages that share passes */
    MOST_CLOSERS = 16
};

static const struct {
    const char *name;
    double confidence;
    bool conditioned;
} RULES[] = {{"whole_line", 0, true},
             {"confidence_0.3", 0.3, true},
             {"confidence_0.5", 0.5, true},
             {"confidence_0.7", 0.7, true},
             {"unconditioned", MW_INLINE_CONFIDENCE, false}};
static const char *const SITUATIONS[] = {"line_end", "in_brackets"};
static const char *const HABITS[] = {"all_or_nothing", "word_by_word"};

enum {
    RULE_COUNT = MW_COUNT(RULES),
    AT_LINE_END = 0,
    IN_BRACKETS = 1
};

/* Whole lines to type, with the text around them. */
typedef struct {
    mw_text text;
    const char *path;
    size_t begin, end;
    size_t cursors[RULE_COUNT][2][2]; /* of each typist, by rule, place and habit */
} passage;

/* One question, which serves both habits. */
typedef struct {
    passage *in;
    size_t rule, situation, cursor;
    mw_job *job;
} keystroke;

typedef struct {
    cli *c;
    const mw_bytes *files;
    size_t total, passages;
    mw_settings settings;
    mw_bytes suffix;
    typist_tally tallies[RULE_COUNT][2][2];
} trial;

/* ---- Passages ---- */

static size_t line_after(mw_text text, size_t at) {
    const char *end = at < text.length ? memchr(text.bytes + at, '\n', text.length - at) : NULL;
    return end ? (size_t)(end - text.bytes) + 1 : text.length;
}

/* They are evenly spaced through the files, so that another program can find the same ones. */
static passage find_passage(const trial *t, size_t number) {
    const mw_bytes *file = t->files;
    size_t at = (size_t)(((double)number + 0.5) / (double)t->passages * (double)t->total);
    for (; at >= file->count; file++)
        at -= file->count;
    mw_text all = {file->at, file->count};
    size_t begin = mw_line_start(all, at);
    size_t first = mw_line_start(all, begin - MW_MIN(begin, CONTEXT_BYTES));
    size_t end = MW_MIN(line_after(all, begin + PASSAGE_BYTES), begin + 4 * (size_t)PASSAGE_BYTES);
    passage p = {.text = mw_part(all, first, all.length),
                 .begin = begin - first,
                 .end = end - first,
                 .path =
                     json_string_value(json_array_get(t->c->arguments, (size_t)(file - t->files)))};
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        for (size_t i = 0; i < 4; i++)
            p.cursors[rule][i / 2][i % 2] = p.begin;
    return p;
}

/* ---- Typing ---- */

/* The line is not yet typed past the cursor, apart from closers; the later lines are there. */
static mw_status start(trial *t, keystroke *k) {
    mw_text text = k->in->text, line = mw_part(text, mw_line_start(text, k->cursor), k->cursor);
    size_t end = mw_line_end(text, k->cursor);
    MW_ALLOCATED(MW_RESERVE(&t->suffix, MOST_CLOSERS), &t->c->error);
    t->suffix.count =
        k->situation == IN_BRACKETS ? typist_closers(line, t->suffix.at, MOST_CLOSERS) : 0;
    if (k->situation == IN_BRACKETS && !t->suffix.count)
        return MW_OK;
    MW_ALLOCATED(MW_APPEND(&t->suffix, text.bytes + end, MW_MIN(text.length - end, SUFFIX_BYTES)),
                 &t->c->error);
    MW_TRY(mw_settings_set(&t->settings, "min_confidence", RULES[k->rule].confidence, NULL));
    t->settings.conditioning = RULES[k->rule].conditioned;
    mw_request request = {.size = sizeof request,
                          .question = MW_INLINE,
                          .text = text.bytes,
                          .text_length = k->cursor,
                          .suffix = t->suffix.at,
                          .suffix_length = t->suffix.count,
                          .project = t->c->project,
                          .settings = &t->settings};
    char path[4096]; /* the project's copy of the file holds the answer, and must be left out */
    request.filename.bytes = realpath(k->in->path, path) ? path : k->in->path;
    request.filename.length = strlen(request.filename.bytes);
    return mw_job_start(mw_model_session(t->c->model), &request, &k->job, &t->c->error);
}

/* Outside brackets, a typist who is measured inside them just moves on. */
static void press(trial *t, const keystroke *k) {
    mw_text truth = mw_part(k->in->text, k->cursor, k->in->text.length);
    const mw_result *shown = k->job ? mw_job_result(k->job) : NULL;
    for (size_t habit = 0; habit < 2; habit++) {
        size_t *cursor = &k->in->cursors[k->rule][k->situation][habit];
        if (*cursor == k->cursor && shown)
            *cursor += typist_press(&t->tallies[k->rule][k->situation][habit], truth,
                                    (mw_text){shown->text, shown->text_length}, habit);
        else if (*cursor == k->cursor)
            *cursor += typist_key_length(truth);
    }
}

/* All typists who stand `offset` bytes into their passage go together, so they share rows. */
static mw_status type_at(trial *t, passage *passages, size_t count, size_t offset) {
    keystroke strokes[TOGETHER * RULE_COUNT * 2];
    size_t started = 0;
    mw_status status = MW_OK;
    for (passage *p = passages; p < passages + count; p++)
        for (size_t i = 0; i < (size_t)RULE_COUNT * 2 && status == MW_OK; i++) {
            keystroke k = {.in = p, .rule = i / 2, .situation = i % 2, .cursor = p->begin + offset};
            const size_t *cursors = p->cursors[k.rule][k.situation];
            if (k.cursor >= p->end || (cursors[0] != k.cursor && cursors[1] != k.cursor))
                continue;
            status = start(t, &k);
            strokes[started++] = k;
        }
    for (keystroke *k = strokes; k < strokes + started; k++) {
        if (status == MW_OK && k->job)
            status = mw_job_wait(k->job, &t->c->error);
        if (status == MW_OK)
            press(t, k);
        mw_job_free(k->job);
    }
    return status;
}

static mw_status type_all(trial *t) {
    for (size_t first = 0; first < t->passages; first += TOGETHER) {
        passage passages[TOGETHER];
        size_t count = MW_MIN(t->passages - first, TOGETHER), longest = 0;
        for (size_t i = 0; i < count; i++) {
            passages[i] = find_passage(t, first + i);
            longest = MW_MAX(longest, passages[i].end - passages[i].begin);
        }
        for (size_t offset = 0; offset < longest; offset++) {
            progress_show(&t->c->bar, "typing", first * longest + count * offset,
                          t->passages * longest);
            MW_TRY(type_at(t, passages, count, offset));
        }
    }
    progress_end(&t->c->bar);
    return MW_OK;
}

/* ---- Against the clock ---- */

/* The passage's lines are gone from its file, and an empty one stands in their place. */
static mw_status type_in_time(desk *d, passage p, typist_tally *tally) {
    size_t end = mw_line_end(p.text, MW_MAX(p.end, p.begin + 1) - 1);
    if (end > p.begin && p.text.bytes[end - 1] == '\r')
        end--;
    mw_buffer *buffer = mw_editor_open(d->editor, (mw_opened){.id = p.path, .text = p.text});
    MW_ALLOCATED(buffer, &d->c->error);
    if (buffer->is_lost)
        return mw_fail(&d->c->error, MW_ERROR_LIMIT,
                       "%s is over 16 MiB, which is too large for an editor", p.path);
    mw_editor_change(d->editor, buffer, (mw_replacement){p.begin, end, .with = {"", 0}});
    return desk_type_in_time(d, (desk_passage){buffer, mw_part(p.text, 0, end), p.begin, end},
                             tally);
}

static mw_status keep_time(trial *t, desk *d) {
    bool is_json = cli_is_on(t->c, "json");
    typist_tally tally = {0};
    MW_TRY(desk_load_model(d));
    for (size_t i = 0; i < t->passages; i++) {
        progress_show(&t->c->bar, "typing", i, t->passages);
        MW_TRY(type_in_time(d, find_passage(t, i), &tally));
    }
    progress_end(&t->c->bar);
    if (!is_json)
        puts(DESK_COLUMNS "\n|---|---|---|---|");
    MW_TRY(desk_report(d, json_object(), tally));
    if (!is_json)
        printf("\n%zu characters in %zu passages. Wrong suggestions are per 100 characters.\n",
               tally.characters, t->passages);
    return MW_OK;
}

static mw_status type_at_editor(trial *t) {
    mw_editor editor;
    desk d = {t->c, .editor = &editor};
    mw_editor_init(&editor, desk_client(&d));
    editor.workspace.is_in_memory = true;
    mw_status status = keep_time(t, &d);
    mw_editor_release(&editor);
    desk_release(&d);
    return status;
}

/* ---- The report ---- */

static mw_status print_row_json(trial *t, size_t rule, size_t situation) {
    json_t *row = json_object();
    api_set_text(row, "rule", RULES[rule].name);
    api_set_text(row, "place", SITUATIONS[situation]);
    for (size_t habit = 0; habit < 2; habit++) {
        typist_tally tally = t->tallies[rule][situation][habit];
        json_t *own = json_object();
        api_set_count(own, "characters", tally.characters);
        api_set_count(own, "keys", tally.keys);
        api_set_count(own, "wrong", tally.wrong);
        api_set(own, "keys_saved", json_real(typist_saved(tally)));
        api_set(own, "wrong_per_100", json_real(typist_wrong(tally)));
        api_set(row, HABITS[habit], own);
    }
    return print_json(row, &t->c->error);
}

static mw_status report(trial *t) {
    bool json = cli_is_on(t->c, "json");
    if (!json)
        puts("| Place       | Rule           | Keys saved | Wrong | By words: saved | Wrong |\n"
             "|---|---|---|---|---|---|");
    for (size_t situation = 0; situation < 2; situation++)
        for (size_t rule = 0; rule < RULE_COUNT; rule++) {
            const typist_tally *own = t->tallies[rule][situation];
            if (json)
                MW_TRY(print_row_json(t, rule, situation));
            else if (own->characters)
                printf("| %-11s | %-14s | %9.1f%% | %5.1f | %14.1f%% | %5.1f |\n",
                       SITUATIONS[situation], RULES[rule].name, 100 * typist_saved(own[0]),
                       typist_wrong(own[0]), 100 * typist_saved(own[1]), typist_wrong(own[1]));
        }
    if (!json)
        printf("\n%zu characters in %zu passages. Wrong suggestions are per 100 characters.\n",
               t->tallies[0][AT_LINE_END][0].characters, t->passages);
    return MW_OK;
}

mw_status run_typists(cli *c, const mw_bytes *files, size_t count, const mw_settings *settings) {
    int64_t passages = 16;
    MW_TRY(api_get_whole(c->fields, "cuts", 1, 1e7, &passages, &c->error));
    /* The copy's lists are borrowed, and only its numbers change. */
    trial t = {.c = c, .files = files, .passages = (size_t)passages, .settings = *settings};
    for (size_t i = 0; i < count; i++)
        t.total += files[i].count;
    if (cli_is_on(c, "keep_time"))
        return type_at_editor(&t);
    mw_status status = type_all(&t);
    free(t.suffix.at);
    return status == MW_OK ? report(&t) : status;
}
