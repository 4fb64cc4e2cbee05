/* The commands that ask a question: one prompt or a batch, many samples at once, and their answers
 * in order. */
#include "runners.h"

#include <unistd.h>

#include "conversation.h"
#include "gather.h"
#include "input.h"
#include "printing.h"
#include "scheduler/scheduler.h"

/* Answers that may wait behind a slow one. */
enum {
    WINDOW = 256
};

typedef struct {
    api_call call;
    mw_asker asker;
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
    mw_reply *reply; /* only in a chat, where each of its stages is the task in turn */
    printed_reply printed;
    bool ended;
} entry;

struct runner {
    cli *c;
    mw_scheduler scheduler;
    line_reader reader;
    bool batch, converses, json, streams, exhausted;
    size_t live, lines;
    line *current; /* has samples still to start */
    entry window[WINDOW];
    size_t first, count;
    mw_status write_failure;
};

/* ---- Output ---- */

static bool on_text(mw_task_sample *sample, const mw_chunk *chunk) {
    entry *e = sample->task->user;
    runner *r = e->runner;
    bool wants_more = !e->reply || mw_reply_take(e->reply, chunk);
    if (!r->streams)
        return wants_more;
    if (e->reply)
        print_reply(e->reply, &e->printed);
    else
        print_text(chunk->text, chunk->length);
    r->write_failure = flush_output(&r->c->error);
    return wants_more && r->write_failure == MW_OK;
}

static void on_end(mw_task *task) {
    entry *e = task->user;
    e->ended = true;
    e->runner->live--;
}

static const mw_task_callbacks CALLBACKS = {.on_text = on_text, .on_end = on_end};

static mw_status print_plain(runner *r, entry *e, const mw_result *result) {
    const api_call *call = &e->from->call;
    if (r->c->command->show) {
        r->c->command->show(r->c, call, result);
    } else {
        if (!r->streams)
            print_prompt(call);
        if (e->reply)
            print_reply(e->reply, &e->printed);
        else if (!r->streams)
            print_text(result->text, result->text_length);
        set_style("0");
        if (isatty(STDOUT_FILENO) || call->samples > 1)
            putchar('\n');
    }
    MW_TRY(flush_output(&r->c->error));
    if (e->reply)
        print_cut(call, e->reply);
    if (e->sample + 1 < call->samples)
        return MW_OK;
    print_notes(call, result);
    if (call->question == MW_COMPLETE && call->settings->temperature > 0 && !r->converses &&
        !api_get(r->c->fields, "seed"))
        fprintf(stderr, "midword: --seed %llu repeats this\n", (unsigned long long)result->seed);
    return MW_OK;
}

/* NULL after a failure. */
static const mw_result *result_of(const entry *e) {
    if (e->task.error.status != MW_OK)
        return NULL;
    return e->reply ? &e->reply->result : mw_job_result(e->task.samples.at->job);
}

static json_t *answer_of(const entry *e) {
    const mw_vocab *vocab = mw_model_vocab(e->runner->c->model);
    return e->reply ? api_reply_answer(vocab, &e->from->call, e->reply)
                    : api_answer(vocab, &e->from->call, result_of(e));
}

static mw_status print_entry(runner *r, entry *e) {
    const mw_error *error = &e->task.error;
    const mw_result *result = result_of(e);
    MW_TRY(r->write_failure);
    if (r->converses && e->sample == 0)
        conversation_add_reply(r->c, result ? e->reply : NULL);
    if (!r->batch && !result) {
        set_style("0");
        r->c->error = *error;
        if (!r->converses || error->status != MW_ERROR_CONTEXT)
            return error->status;
        fprintf(stderr, "midword: %s\n", error->message);
        return MW_OK;
    }
    if (!r->json && result)
        return print_plain(r, e, result);
    json_t *object =
        json_pack("{sIsI}", "index", (json_int_t)e->from->index, "sample", (json_int_t)e->sample);
    if (result)
        json_object_update_new(object, answer_of(e));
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
    if (e->reply)
        mw_reply_release(e->reply);
    free(e->reply);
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

static bool has_replies(const api_call *call) {
    return call->chat && call->question == MW_COMPLETE;
}

static mw_status set_up(const cli *c, json_t *fields, line *l) {
    MW_TRY(api_read_call(c->model, c->project, c->command->question, fields, &l->call, &l->error));
    l->asker.since = mw_now();
    MW_TRY(api_plan(c->model, &l->call, l->asker, &l->error));
    return has_replies(&l->call) ? api_prepare_replies(c->model, &l->call, fields, &l->error)
                                 : MW_OK;
}

/* Flags give the defaults for each line. */
static mw_status read_line(const runner *r, line_state state, mw_text text, line *l) {
    cli *c = r->c;
    if (r->converses)
        conversation_add_line(c, text);
    if (!r->batch)
        return set_up(c, c->fields, l);
    if (state == LINE_TOO_LONG)
        return mw_fail(&l->error, MW_ERROR_LIMIT, "the line is over the limit of %d MiB",
                       MAX_LINE_BYTES >> 20);
    json_t *fields;
    MW_TRY(api_parse(text.bytes, text.length, &fields, &l->error));
    json_t *merged = json_copy(fields);
    json_object_update_missing(merged, c->fields);
    mw_status status = set_up(c, merged, l);
    api_check_names(&l->call, fields);
    json_decref(merged);
    json_decref(fields);
    return status;
}

static mw_status take_line(runner *r) {
    line_state state = r->lines ? LINE_END : LINE_READY;
    mw_text text = {"", 0};
    if (r->converses)
        conversation_ask();
    if (r->batch || r->converses)
        MW_TRY(lines_next(&r->reader, r->count == 0, &state, &text, &r->c->error));
    r->exhausted = state == LINE_END;
    if (state == LINE_END || state == LINE_LATER)
        return MW_OK;
    r->current = calloc(1, sizeof *r->current);
    MW_ALLOCATED(r->current, &r->c->error);
    r->current->index = r->lines++;
    if (cli_is_on(r->c, "no_cache"))
        mw_session_clear(mw_model_session(r->c->model), true);
    if (read_line(r, state, text, r->current) == MW_OK)
        r->current->error.status = MW_OK;
    return MW_OK;
}

/* ---- Running ---- */

/* Hands in the sample, or its reply's next stage if there is one. */
static void submit(entry *e) {
    mw_plan *plan = e->reply ? e->reply->plan : e->from->call.plan;
    e->task = (mw_task){.callbacks = &CALLBACKS, .user = e, .in_turn = true};
    e->ended = !plan ||
               mw_task_add(&e->task, plan, e->reply ? e->reply->sample : e->sample, 1) != MW_OK ||
               mw_scheduler_submit(&e->runner->scheduler, &e->task) != MW_OK;
    if (!e->ended)
        e->runner->live++;
}

static mw_status begin_reply(entry *e) {
    MW_ALLOCATED(e->reply = malloc(sizeof *e->reply), &e->task.error);
    return mw_reply_begin(e->reply, e->from->call.chat, e->sample, e->from->asker, &e->task.error);
}

static void advance_replies(runner *r) {
    for (size_t i = 0; i < r->count; i++) {
        entry *e = &r->window[(r->first + i) % WINDOW];
        if (!e->ended || !e->reply || !e->reply->plan || e->task.error.status != MW_OK ||
            mw_reply_advance(e->reply, mw_job_result(e->task.samples.at->job), &e->task.error))
            continue;
        mw_task_release(&e->task);
        submit(e);
    }
}

static void start_sample(runner *r) {
    line *l = r->current;
    entry *e = &r->window[(r->first + r->count++) % WINDOW];
    *e = (entry){r, l, .sample = l->started++, .task.error = l->error, .ended = true};
    r->streams = !r->json && !r->c->command->show && l->call.samples == 1;
    if (l->error.status == MW_OK && (!has_replies(&l->call) || begin_reply(e) == MW_OK))
        submit(e);
    if (!e->ended && r->streams)
        print_prompt(&l->call);
    if (e->ended || l->started == l->call.samples)
        r->current = NULL;
}

static mw_status start_jobs(runner *r) {
    while (r->count < WINDOW && r->live < cli_parallel(r->c)) {
        bool goes_in_turn = r->converses || cli_is_on(r->c, "no_cache");
        if (!r->current && !(r->count && goes_in_turn))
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
        advance_replies(r);
        MW_TRY(print_finished(r));
    }
    return MW_OK;
}

mw_status run_question(cli *c) {
    if (c->command->question == MW_CHOOSE)
        gather_choices(c);
    MW_TRY(gather_surroundings(c));
    bool converses = conversation_begin(c);
    if (!converses)
        MW_TRY(gather_prompt(c));
    runner *r = calloc(1, sizeof *r);
    MW_ALLOCATED(r, &c->error);
    r->c = c;
    r->batch = cli_text(c, "batch");
    r->json = r->batch || cli_is_on(c, "json");
    r->converses = converses;
    const char *lines = converses ? "-" : cli_text(c, "batch");
    mw_status status = lines ? lines_open(&r->reader, lines, &c->error) : MW_OK;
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
