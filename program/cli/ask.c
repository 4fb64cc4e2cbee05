/* The commands that ask a question: one prompt or a batch, many samples at once, and their answers
 * in order. */
#include "runners.h"

#include <unistd.h>

#include "base/limits.h"
#include "input.h"
#include "scheduler/scheduler.h"

/* Answers that may wait behind a slow one. */
enum {
    WINDOW = 256
};

typedef struct {
    api_call call;
    size_t index, started, printed;
    mw_error error; /* if the line itself is bad */
} line;

typedef struct runner runner;

/* One sample. Each is a task of its own, so that one that fails harms no other. */
typedef struct {
    runner *runner;
    line *from;
    size_t sample;
    mw_task task;
    bool ended;
} entry;

struct runner {
    cli *c;
    mw_scheduler scheduler;
    line_reader reader;
    bool batch, json, streams, exhausted;
    size_t live, lines;
    line *current; /* has samples still to start */
    entry window[WINDOW];
    size_t first, count;
    mw_status write_failure;
};

/* ---- Output ---- */

static void show_prompt(const api_call *call) {
    if (!isatty(STDOUT_FILENO))
        return;
    set_style("2");
    print_text(call->text.at, call->text.count);
    set_style("0");
    set_style("1");
}

static bool on_text(mw_task_sample *sample, const mw_chunk *chunk) {
    runner *r = ((entry *)sample->task->user)->runner;
    if (!r->streams)
        return true;
    print_text(chunk->text, chunk->length);
    r->write_failure = flush_output(&r->c->error);
    return r->write_failure == MW_OK;
}

static void on_end(mw_task *task) {
    entry *e = task->user;
    e->ended = true;
    e->runner->live--;
}

static const mw_task_callbacks CALLBACKS = {.on_text = on_text, .on_end = on_end};

static void print_notes(const api_call *call, const mw_result *result) {
    json_t *notes = api_notes(call, result);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        mw_error note; /* made one harmless line, since it may quote the input */
        mw_describe(&note, MW_OK, "%s", json_string_value(json_array_get(notes, i)));
        fprintf(stderr, "midword: %s\n", note.message);
    }
    json_decref(notes);
}

static mw_status print_plain(runner *r, const entry *e, const mw_result *result) {
    const api_call *call = &e->from->call;
    if (r->c->command->show) {
        r->c->command->show(r->c, call, result);
    } else {
        if (!r->streams) {
            show_prompt(call);
            print_text(result->text, result->text_length);
        }
        set_style("0");
        if (isatty(STDOUT_FILENO) || call->samples > 1)
            putchar('\n');
    }
    MW_TRY(flush_output(&r->c->error));
    if (e->sample + 1 < call->samples)
        return MW_OK;
    print_notes(call, result);
    if (call->question == MW_COMPLETE && call->settings->temperature > 0 &&
        !api_get(r->c->fields, "seed"))
        fprintf(stderr, "midword: --seed %llu repeats this\n", (unsigned long long)result->seed);
    return MW_OK;
}

static mw_status print_entry(runner *r, const entry *e) {
    const mw_error *error = &e->task.error;
    const mw_result *result =
        error->status == MW_OK ? mw_job_result(e->task.samples.at->job) : NULL;
    MW_TRY(r->write_failure);
    if (!r->batch && !result) {
        set_style("0");
        r->c->error = *error;
        return error->status;
    }
    if (!r->json && result)
        return print_plain(r, e, result);
    json_t *object =
        json_pack("{sIsI}", "index", (json_int_t)e->from->index, "sample", (json_int_t)e->sample);
    if (result)
        json_object_update_new(object,
                               api_answer(mw_model_vocab(r->c->model), &e->from->call, result));
    else
        json_object_set_new(object, "error", api_string(error->message, strlen(error->message)));
    r->c->some_failed |= error->status != MW_OK;
    return print_json(object, &r->c->error);
}

static void free_line(line *l) {
    api_call_release(&l->call);
    free(l);
}

static void drop_first(runner *r) {
    entry *e = &r->window[r->first];
    mw_task_release(&e->task);
    if (++e->from->printed == e->from->started && e->from != r->current)
        free_line(e->from);
    r->first = (r->first + 1) % WINDOW;
    r->count--;
}

static mw_status print_finished(runner *r) {
    while (r->count && r->window[r->first].ended) {
        MW_TRY(print_entry(r, &r->window[r->first]));
        drop_first(r);
    }
    return MW_OK;
}

/* ---- Input ---- */

/* Flags give the defaults for each line. */
static mw_status read_line(const runner *r, line_state state, mw_text text, line *l) {
    const cli *c = r->c;
    if (!r->batch)
        return api_read_call(c->model, c->project, c->command->question, c->fields, &l->call,
                             &l->error);
    if (state == LINE_TOO_LONG)
        return mw_fail(&l->error, MW_ERROR_LIMIT, "the line is over the limit of %d MiB",
                       MAX_LINE_BYTES >> 20);
    json_t *fields;
    MW_TRY(api_parse(text.bytes, text.length, &fields, &l->error));
    json_t *merged = json_copy(fields);
    json_object_update_missing(merged, c->fields);
    mw_status status =
        api_read_call(c->model, c->project, c->command->question, merged, &l->call, &l->error);
    api_check_names(&l->call, fields);
    json_decref(merged);
    json_decref(fields);
    return status;
}

static mw_status take_line(runner *r) {
    line_state state = r->lines ? LINE_END : LINE_READY;
    mw_text text = {0};
    if (r->batch)
        MW_TRY(lines_next(&r->reader, r->count == 0, &state, &text, &r->c->error));
    r->exhausted = state == LINE_END;
    if (state == LINE_END || state == LINE_LATER)
        return MW_OK;
    r->current = calloc(1, sizeof *r->current);
    MW_ALLOCATED(r->current, &r->c->error);
    r->current->index = r->lines++;
    if (cli_is_on(r->c, "no_cache"))
        mw_session_clear(mw_model_session(r->c->model), true);
    line *l = r->current;
    if (read_line(r, state, text, l) == MW_OK &&
        api_plan(r->c->model, &l->call, (mw_asker){.since = mw_now()}, &l->error) == MW_OK)
        l->error.status = MW_OK;
    return MW_OK;
}

static void start_sample(runner *r) {
    line *l = r->current;
    entry *e = &r->window[(r->first + r->count++) % WINDOW];
    *e = (entry){.runner = r, .from = l, .sample = l->started++};
    e->task = (mw_task){.callbacks = &CALLBACKS, .user = e, .in_turn = true, .error = l->error};
    r->streams = !r->json && !r->c->command->show && l->call.samples == 1;
    e->ended = l->error.status != MW_OK ||
               mw_task_add(&e->task, l->call.plan, e->sample, 1) != MW_OK ||
               mw_scheduler_submit(&r->scheduler, &e->task) != MW_OK;
    if (!e->ended)
        r->live++;
    if (!e->ended && r->streams)
        show_prompt(&l->call);
    if (e->ended || l->started == l->call.samples)
        r->current = NULL;
}

static mw_status start_jobs(runner *r) {
    while (r->count < WINDOW && r->live < cli_parallel(r->c)) {
        if (!r->current && !(r->count && cli_is_on(r->c, "no_cache")))
            MW_TRY(take_line(r));
        if (!r->current)
            break;
        start_sample(r);
    }
    return MW_OK;
}

static mw_status run_all(runner *r) {
    mw_scheduler_init(&r->scheduler, mw_model_session(r->c->model), WINDOW);
    while (!r->exhausted || r->count) {
        MW_TRY(start_jobs(r));
        if (r->live) /* a batch has no next key to work ahead for */
            mw_scheduler_turn(&r->scheduler);
        MW_TRY(print_finished(r));
    }
    return MW_OK;
}

/* ---- The prompt of a lone request ---- */

static mw_status read_field(cli *c, const char *path, const char *field) {
    mw_bytes bytes;
    mw_status status = read_whole(path, MW_MAX_PROMPT_BYTES, &bytes, &c->error);
    if (status == MW_OK &&
        json_object_set_new(c->fields, field, json_stringn_nocheck(bytes.at, bytes.count)) != 0)
        status = mw_no_memory(&c->error);
    if (status == MW_OK && !strcmp(path, "-") && bytes.count && bytes.at[bytes.count - 1] == '\n' &&
        isatty(STDERR_FILENO))
        fputs("midword: the prompt ends in a newline; if echo added it, use printf\n", stderr);
    free(bytes.at);
    return status;
}

static mw_status read_snippet(cli *c, const char *path, json_t *extra) {
    mw_bytes text = {0};
    mw_status status = read_text(path, MW_MAX_PROMPT_BYTES, &text, &c->error);
    json_t *snippet = json_object();
    api_set_text(snippet, "filename", path);
    api_set(snippet, "text", json_stringn_nocheck(text.at, text.count));
    json_array_append_new(extra, snippet);
    free(text.at);
    return status;
}

static mw_status gather_surroundings(cli *c) {
    const json_t *paths = api_get(c->fields, "snippet_files");
    if (paths)
        api_set(c->fields, "input_extra", json_array());
    for (size_t i = 0; i < json_array_size(paths); i++)
        MW_TRY(read_snippet(c, json_string_value(json_array_get(paths, i)),
                            api_get(c->fields, "input_extra")));
    const char *suffix = cli_text(c, "suffix_file");
    return suffix ? read_field(c, suffix, "suffix") : MW_OK;
}

/* Where the prompt comes from elsewhere, every argument is a choice. */
static void gather_choices(cli *c) {
    bool has_prompt =
        cli_text(c, "file") || cli_text(c, "batch") || api_get(c->fields, "prompt_ids");
    size_t first = has_prompt ? 0 : 1;
    if (json_array_size(c->arguments) > first && !api_get(c->fields, "choices"))
        api_set(c->fields, "choices", json_array());
    while (json_array_size(c->arguments) > first) {
        json_array_append(api_get(c->fields, "choices"), json_array_get(c->arguments, first));
        json_array_remove(c->arguments, first);
    }
}

static mw_status gather_prompt(cli *c) {
    json_t *argument = json_array_get(c->arguments, 0), *scored = json_array_get(c->arguments, 1);
    const char *file = cli_text(c, "file"), *text_file = cli_text(c, "text_file");
    if ((argument != NULL) + (file != NULL) + (cli_text(c, "batch") != NULL) > 1)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "give only one of a prompt, --file and --batch");
    if (scored)
        json_object_set(c->fields, "text", scored);
    if (text_file)
        MW_TRY(read_field(c, text_file, "text"));
    if (argument)
        json_object_set(c->fields, "prompt", argument);
    if (file)
        return read_field(c, file, "prompt");
    if (argument || cli_text(c, "batch") || api_get(c->fields, "prompt_ids"))
        return MW_OK;
    if (!isatty(STDIN_FILENO))
        return read_field(c, "-", "prompt");
    if (!api_get(c->fields, "text"))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "give a prompt as an argument, with -f FILE, or on standard input");
    json_object_set_new(c->fields, "prompt", json_string(""));
    return MW_OK;
}

mw_status run_question(cli *c) {
    if (c->command->question == MW_CHOOSE)
        gather_choices(c);
    MW_TRY(gather_surroundings(c));
    MW_TRY(gather_prompt(c));
    runner *r = calloc(1, sizeof *r);
    MW_ALLOCATED(r, &c->error);
    r->c = c;
    r->batch = cli_text(c, "batch");
    r->json = r->batch || cli_is_on(c, "json");
    mw_status status = r->batch ? lines_open(&r->reader, cli_text(c, "batch"), &c->error) : MW_OK;
    if (status == MW_OK)
        status = cli_open_model(c);
    if (status == MW_OK)
        status = run_all(r);
    while (r->count)
        drop_first(r);
    if (r->current)
        free_line(r->current);
    lines_close(&r->reader);
    free(r);
    return status;
}
