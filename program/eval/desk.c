#include "desk.h"

#include "text/characters.h"

/* A brisk typist, who takes a moment to look at a new place first. */
#define SECONDS_A_KEY 0.2
#define SECONDS_TO_LOOK 1.0

/* Each one's text is a start of the last one's. */
static bool copy_ends(desk *d, const mw_possible_ends *ends) {
    d->ends.count = 0;
    if (!ends->count)
        return true;
    if (!MW_APPEND(&d->ends, ends->at, ends->count) ||
        !mw_set_bytes(&d->longest, ends->at[ends->count - 1].text))
        return false;
    for (size_t i = 0; i < ends->count; i++)
        d->ends.at[i].text.bytes = d->longest.at;
    return true;
}

static void on_answer(void *user, const mw_ghost_answer *answer) {
    desk *d = user;
    if (answer->failure)
        d->failure = mw_fail(&d->c->error, answer->failure->status, "%s", answer->failure->message);
    if (!answer->ends || mw_now() > d->next_key) /* it was ended, or it is late */
        return;
    mw_suggestion first = answer->count ? answer->items[0] : (mw_suggestion){.text = ""};
    d->was_short = answer->is_from_short_window;
    d->may_grow = answer->may_grow;
    d->confidence = first.probability;
    if (!mw_set_bytes(&d->shown, (mw_text){first.text, first.length}) ||
        !copy_ends(d, answer->ends))
        d->failure = mw_no_memory(&d->c->error);
}

static bool has_key_come(void *user) {
    const desk *d = user;
    return mw_now() > d->next_key;
}

mw_editor_client desk_client(desk *d) {
    d->next_key = INFINITY;
    return (mw_editor_client){.on_answer = on_answer, .has_input = has_key_come, .user = d};
}

/* For a typist who waits, work between keys would change no answer. */
mw_status desk_load_model(desk *d) {
    cli *c = d->c;
    mw_settings *settings = &d->editor->settings;
    if (!c->model)
        MW_TRY(cli_open_model(c));
    MW_TRY(api_read_settings(c->fields, mw_model_vocab(c->model), settings, &c->error));
    if (!cli_is_on(c, "keep_time"))
        MW_TRY(mw_settings_set(settings, "ahead", false, &c->error));
    mw_editor_set_session(d->editor, mw_model_session(c->model));
    MW_ALLOCATED(d->editor->workspace.project, &c->error);
    return MW_OK;
}

void desk_release(desk *d) {
    free(d->shown.at);
    free(d->ends.at);
    free(d->longest.at);
}

/* ---- Asking ---- */

/* As the extension does, it asks again for the later lines once it has the first. */
static void ask_until_next_key(desk *d, mw_buffer *buffer, size_t cursor) {
    mw_ghost_request request = {MW_GHOST_TEXT, buffer, cursor, .end = cursor};
    d->shown.count = 0;
    mw_ghost_ask(d->editor, request);
    request.waits_for_lines = true;
    for (d->may_grow = false; mw_editor_is_busy(d->editor) && !has_key_come(d);) {
        mw_scheduler_turn(&d->editor->scheduler);
        if (d->may_grow) {
            d->may_grow = false;
            mw_ghost_ask(d->editor, request);
        }
    }
}

mw_status desk_ask(desk *d, mw_buffer *buffer, size_t cursor) {
    ask_until_next_key(d, buffer, cursor);
    if (d->was_short)
        ask_until_next_key(d, buffer, cursor);
    return d->failure;
}

void desk_write(desk *d, desk_passage passage, size_t begin, size_t end) {
    mw_replacement key = {begin, begin, mw_part(passage.text, begin, end), .is_by_hand = true};
    mw_editor_change(d->editor, passage.buffer, key);
}

/* Time in which the editor has nothing to do is skipped. A pass that runs late takes its time from
 * the next key, as it would in life. */
mw_status desk_type_in_time(desk *d, desk_passage passage, typist_tally *tally) {
    d->next_key = mw_now() + SECONDS_TO_LOOK;
    for (size_t cursor = passage.begin; cursor < passage.end && d->failure == MW_OK;) {
        ask_until_next_key(d, passage.buffer, cursor);
        d->next_key = fmin(d->next_key, mw_now()) + SECONDS_A_KEY;
        mw_text truth = mw_part(passage.text, cursor, passage.text.length);
        size_t written = typist_press(tally, truth, mw_text_of(d->shown), false);
        desk_write(d, passage, cursor, cursor + written);
        cursor += written;
    }
    return d->failure;
}

/* ---- The report ---- */

mw_status desk_report(desk *d, json_t *row, typist_tally tally) {
    if (!cli_is_on(d->c, "json")) {
        json_decref(row);
        printf("| %9.1f%% | %5.1f | %16.1f | %22.1f%% |\n", 100 * typist_saved(tally),
               typist_wrong(tally), typist_per_tab(tally),
               100 * (double)tally.tabs_with_lines / fmax((double)tally.tabs, 1));
        return MW_OK;
    }
    api_set_count(row, "characters", tally.characters);
    api_set_count(row, "keys", tally.keys);
    api_set_count(row, "wrong", tally.wrong);
    api_set_count(row, "tabs", tally.tabs);
    api_set_count(row, "tabs_with_lines", tally.tabs_with_lines);
    api_set(row, "keys_saved", json_real(typist_saved(tally)));
    api_set(row, "wrong_per_100", json_real(typist_wrong(tally)));
    api_set(row, "characters_per_tab", json_real(typist_per_tab(tally)));
    return print_json(row, &d->c->error);
}
