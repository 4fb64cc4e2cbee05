#include "editor/ghost.h"

#include "editor/context.h"
#include "questions/inline/inline.h"
#include "session/job.h"
#include "session/session.h"
#include "text/characters.h"

/* The samples of a task. */
enum {
    LINE,
    WORDS,
    PARTS
};

enum {
    /* With more than these to read, a short window is answered much sooner than the long one. */
    FEW_TOKENS = 256,
    ALTERNATIVES = 3,  /* for someone who asks by hand */
    MENU_WORDS = 8,    /* a menu's first page */
    MENU_BUDGET = 16,  /* nodes, which take about two passes */
    LONGEST_WORD = 256 /* that a menu's item replaces */
};

struct mw_pending_ghost {
    mw_editor *editor;
    mw_ghost_request request;
    mw_strings texts; /* the request's lead, and then its names */
    mw_text *names;
    double since;
    bool is_short;
    mw_plan *plans[PARTS];
    mw_task task;
};

/* ---- Beginning ---- */

static mw_status plan(mw_pending_ghost *ghost, size_t part, const mw_request *request,
                      mw_error *error) {
    mw_plan_drop(ghost->plans[part]);
    mw_asker asker = {.since = mw_now(), .is_typing = !ghost->request.waits_for_lines};
    return mw_plan_new(ghost->editor->scheduler.session, request, asker, &ghost->plans[part],
                       error);
}

/* Someone who asks by hand wants the best guess at the whole block, however unsure. */
static void adjust_settings(const mw_pending_ghost *ghost, mw_settings *settings) {
    bool is_remote = ghost->editor->scheduler.session->traits.draws_tokens;
    if (ghost->request.kind == MW_WORD_MENU)
        mw_settings_set(settings, "block", false, NULL);
    if (ghost->request.is_invoked)
        mw_settings_set(settings, "min_confidence", 0, NULL);
    if (ghost->request.is_invoked && !MW_WAS_SET(settings, block))
        mw_settings_set(settings, "block", true, NULL);
    if (ghost->request.is_invoked && !MW_WAS_SET(settings, count) && !is_remote)
        mw_settings_set(settings, "count", ALTERNATIVES, NULL);
}

static mw_status plan_line(mw_pending_ghost *ghost, bool is_short) {
    mw_error *error = &ghost->task.error;
    mw_context context;
    ghost->is_short = is_short;
    mw_status status = mw_context_build(&context, ghost->editor, &ghost->request, is_short, error);
    if (status == MW_OK) {
        adjust_settings(ghost, &context.settings);
        status = plan(ghost, LINE, &context.request, error);
    }
    mw_context_release(&context);
    return status;
}

/* On the very prompt that the line got, so that the two share rows. */
static mw_status plan_words(mw_pending_ghost *ghost) {
    const mw_settings *given = &ghost->editor->settings;
    const mw_prompt *prompt = &ghost->plans[LINE]->setup.prompt;
    mw_settings settings; /* which borrow their lists */
    mw_settings_init(&settings);
    settings.bans = given->bans;
    settings.match = given->match;
    settings.repeats = given->repeats;
    settings.cache_salt = given->cache_salt;
    mw_settings_set(&settings, "count", MENU_WORDS, NULL);
    mw_settings_set(&settings, "budget", MENU_BUDGET, NULL);
    mw_request request = {.size = sizeof request,
                          .question = MW_SUGGEST,
                          .settings = &settings,
                          .ids = prompt->ids.at,
                          .id_count = prompt->trunk,
                          .text = prompt->tail.at,
                          .text_length = prompt->tail.count,
                          .project = mw_workspace_project(&ghost->editor->workspace),
                          .filename = mw_string_text(ghost->request.buffer->name)};
    return plan(ghost, WORDS, &request, NULL);
}

/* The menu still has the line if its words fail. */
static mw_status add_words(mw_pending_ghost *ghost) {
    mw_text text = mw_buffer_text(ghost->request.buffer);
    size_t cursor = ghost->request.end;
    bool is_in_word = cursor < text.length && mw_is_letter(mw_character_at(text, cursor).code);
    if (is_in_word || plan_words(ghost) != MW_OK)
        return MW_OK;
    MW_TRY(mw_task_add(&ghost->task, ghost->plans[WORDS], 0, 1));
    ghost->task.samples.at[WORDS].is_optional = true;
    return MW_OK;
}

/* After a jump, a short window answers, and the long one is read when there is time. */
static mw_status begin(mw_task *task) {
    mw_pending_ghost *ghost = task->user;
    mw_editor *editor = ghost->editor;
    const mw_ghost_request *request = &ghost->request;
    mw_workspace_update(&editor->workspace, &editor->buffers, request->buffer);
    MW_TRY(plan_line(ghost, false));
    if (request->kind != MW_LONG_WINDOW &&
        mw_session_unread_tokens(editor->scheduler.session, ghost->plans[LINE]) > FEW_TOKENS) {
        mw_ghost_ask(editor, (mw_ghost_request){.kind = MW_LONG_WINDOW,
                                                .buffer = request->buffer,
                                                .begin = request->begin,
                                                .end = request->begin});
        MW_TRY(plan_line(ghost, true));
    }
    MW_TRY(mw_task_add(task, ghost->plans[LINE], 0, 1));
    return request->kind == MW_WORD_MENU ? add_words(ghost) : MW_OK;
}

/* ---- Answering ---- */

static void tell_client(const mw_editor *editor, const mw_ghost_answer *answer) {
    mw_ghost_kind kind = answer->request.kind;
    if (editor->client.on_answer && (kind == MW_GHOST_TEXT || kind == MW_WORD_MENU))
        editor->client.on_answer(editor->client.user, answer);
}

/* NULL if it has failed, or was never begun. */
static const mw_result *result_of(const mw_pending_ghost *ghost, size_t part) {
    const mw_job *job = part < ghost->task.samples.count ? ghost->task.samples.at[part].job : NULL;
    return job && mw_job_result(job)->error.status == MW_OK ? mw_job_result(job) : NULL;
}

/* Unless they were asked for, alternatives never stand in for a silent first. */
static void answer_with_text(mw_pending_ghost *ghost, mw_ghost_answer answer) {
    mw_editor_usage *usage = &ghost->editor->usage;
    const mw_result *line = result_of(ghost, LINE);
    if (line->text_length || ghost->request.is_invoked) {
        answer.items = line->suggestions;
        answer.count = line->suggestion_count;
    }
    answer.may_grow = line->finish == MW_FINISH_FIRST_LINE;
    answer.ends = mw_inline_possible_ends(ghost->task.samples.at[LINE].job->state);
    tell_client(ghost->editor, &answer);
    if (!ghost->request.waits_for_lines)
        mw_note_wait(usage, mw_now() - ghost->since, line->cost.passes > 0);
    if (line->text_length)
        mw_note_offer(&usage->suggestion, ghost->request.buffer, ghost->request.end,
                      (mw_text){line->text, line->text_length});
}

static bool is_word(mw_text text) {
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length) {
        uint32_t code = mw_character_at(text, at).code;
        if (code == MW_NOT_A_CHARACTER || !mw_is_letter(code))
            return false;
    }
    return text.length > 0;
}

static size_t word_start(mw_text text, size_t cursor) {
    size_t begin = cursor;
    while (begin > 0 && cursor - begin < LONGEST_WORD &&
           mw_is_letter(mw_character_before(text, begin).code))
        begin -= mw_character_before(text, begin).length;
    return begin;
}

/* An item replaces the word that is being typed. */
static void answer_with_menu(mw_pending_ghost *ghost, mw_ghost_answer answer) {
    const mw_result *line = result_of(ghost, LINE), *words = result_of(ghost, WORDS);
    mw_text text = mw_buffer_text(ghost->request.buffer), own = {line->text, line->text_length};
    mw_suggestion items[1 + MENU_WORDS];
    if (own.length)
        items[answer.count++] = (mw_suggestion){own.bytes, own.length, line->confidence, 1};
    for (size_t i = 0; words && i < MW_MIN(words->suggestion_count, (size_t)MENU_WORDS); i++) {
        mw_text word = {words->suggestions[i].text, words->suggestions[i].length};
        if (is_word(word) && !mw_same_text(word, own))
            items[answer.count++] = words->suggestions[i];
    }
    answer.items = items;
    answer.request.begin = word_start(text, answer.request.end);
    answer.request.lead = mw_part(text, answer.request.begin, answer.request.end);
    tell_client(ghost->editor, &answer);
}

static void free_ghost(mw_pending_ghost *ghost) {
    mw_editor *editor = ghost->editor;
    for (size_t i = 0; i < ghost->task.samples.count; i++)
        if (ghost->task.samples.at[i].job)
            editor->usage.tokens += mw_job_result(ghost->task.samples.at[i].job)->cost.tokens;
    mw_task_release(&ghost->task);
    for (size_t part = 0; part < PARTS; part++)
        mw_plan_drop(ghost->plans[part]);
    editor->pending[ghost->request.kind] = NULL;
    mw_strings_release(&ghost->texts);
    free(ghost->names);
    free(ghost);
}

static void on_end(mw_task *task) {
    mw_pending_ghost *ghost = task->user;
    mw_ghost_answer answer = {ghost->request, .is_from_short_window = ghost->is_short};
    if (task->error.status != MW_OK) {
        answer.failure = &task->error;
        tell_client(ghost->editor, &answer);
    } else if (ghost->request.kind == MW_GHOST_TEXT) {
        answer_with_text(ghost, answer);
    } else if (ghost->request.kind == MW_WORD_MENU) {
        answer_with_menu(ghost, answer);
    }
    free_ghost(ghost);
}

/* ---- Asking, and ending ---- */

void mw_ghost_end(mw_editor *editor, mw_ghost_kind kind, const mw_error *failure) {
    mw_pending_ghost *ghost = editor->pending[kind];
    if (!ghost)
        return;
    mw_scheduler_withdraw(&editor->scheduler, &ghost->task);
    tell_client(editor, &(mw_ghost_answer){ghost->request, .failure = failure});
    free_ghost(ghost);
}

void mw_ghost_end_all(mw_editor *editor, const mw_buffer *buffer, const mw_error *failure) {
    for (mw_ghost_kind kind = 0; kind < MW_GHOST_KINDS; kind++)
        if (editor->pending[kind] && (!buffer || editor->pending[kind]->request.buffer == buffer))
            mw_ghost_end(editor, kind, failure);
}

/* The request's texts are its caller's, and it may wait long for its turn. */
static bool copy_request(mw_pending_ghost *ghost, mw_ghost_request request) {
    ghost->names = calloc(request.name_count + 1, sizeof *ghost->names);
    bool is_copied = ghost->names && mw_strings_add(&ghost->texts, request.lead);
    for (size_t i = 0; is_copied && i < request.name_count; i++)
        is_copied = mw_strings_add(&ghost->texts, request.names[i]);
    if (!is_copied) {
        mw_strings_release(&ghost->texts);
        free(ghost->names);
        return false;
    }
    for (size_t i = 0; i < request.name_count; i++)
        ghost->names[i] = mw_string_at(&ghost->texts, i + 1);
    ghost->request = request;
    ghost->request.lead = mw_string_at(&ghost->texts, 0);
    ghost->request.names = ghost->names;
    return true;
}

/* It is set up only when its turn comes, so a burst of changes costs next to nothing. */
void mw_ghost_ask(mw_editor *editor, mw_ghost_request request) {
    static const mw_task_callbacks callbacks = {.begin = begin, .on_end = on_end};
    static const mw_error no_memory = {MW_ERROR_MEMORY, "out of memory"};
    mw_ghost_end(editor, request.kind, NULL);
    if (request.kind == MW_GHOST_TEXT || request.kind == MW_WORD_MENU)
        mw_ghost_end(editor, MW_PREFETCH, NULL);
    mw_pending_ghost *ghost = calloc(1, sizeof *ghost);
    if (!ghost || !copy_request(ghost, request)) {
        tell_client(editor, &(mw_ghost_answer){request, .failure = &no_memory});
        free(ghost);
        return;
    }
    ghost->editor = editor;
    ghost->since = mw_now();
    ghost->task = (mw_task){.callbacks = &callbacks, .user = ghost, .arrived = ghost->since};
    if (request.kind == MW_LONG_WINDOW)
        ghost->task.priority = MW_IN_BACKGROUND;
    editor->pending[request.kind] = ghost;
    if (mw_scheduler_submit(&editor->scheduler, &ghost->task) != MW_OK)
        mw_ghost_end(editor, request.kind, &ghost->task.error);
}
