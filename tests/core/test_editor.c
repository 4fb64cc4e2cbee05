/* The editor core on table models: documents, requests, windows, privacy and next edits. */
#include "check.h"

#include <stdio.h>

#include "editor/editor.h"
#include "session/session.h"
#include "text/characters.h"

typedef struct {
    table t;
    mw_editor editor;
    size_t answers, failures;
    bool was_short;
    char shown[64];
} desk;

static void on_answer(void *user, const mw_ghost_answer *answer) {
    desk *d = user;
    d->answers++;
    d->failures += answer->failure != NULL;
    d->was_short = answer->is_from_short_window;
    snprintf(d->shown, sizeof d->shown, "%.*s", answer->count ? (int)answer->items->length : 0,
             answer->count ? answer->items->text : "");
}

static void open_desk(desk *d) {
    static const rule rules[] = {{"", "a"},      {"a", "b"},        {"a|b", "c"},
                                 {"a|b|c", "d"}, {"a|b|c|d", "\n"}, {0}};
    *d = (desk){.t = {.tokens = "a|b|c|d|x| |\n", .rules = rules, .adds_bos = true}};
    open_table(&d->t);
    mw_editor_init(&d->editor, (mw_editor_client){.on_answer = on_answer, .user = d});
    d->editor.workspace.is_in_memory = true;
    assert_int_equal(mw_settings_set(&d->editor.settings, "ahead", false, NULL), MW_OK);
}

static void load_model(desk *d) {
    mw_editor_set_session(&d->editor, d->t.session);
}

static void close_desk(desk *d) {
    mw_editor_release(&d->editor);
    table_close(&d->t);
}

static void settle(desk *d) {
    while (isfinite(mw_scheduler_patience(&d->editor.scheduler)))
        mw_scheduler_turn(&d->editor.scheduler);
}

static mw_buffer *open_file(desk *d, const char *name, const char *text) {
    mw_opened opened = {name, name, NULL, mw_string_text(text)};
    mw_buffer *buffer = mw_editor_open(&d->editor, opened);
    assert_non_null(buffer);
    return buffer;
}

static void replace(desk *d, mw_buffer *buffer, size_t begin, size_t end, const char *with) {
    mw_replacement change = {begin, end, mw_string_text(with), .is_by_hand = true};
    mw_editor_change(&d->editor, buffer, change);
}

/* At its first occurrence. Returns the offset after it. */
static size_t type_over(desk *d, mw_buffer *buffer, const char *old, const char *new) {
    const char *at = memmem(buffer->text.at, buffer->text.count, old, strlen(old));
    assert_non_null(at);
    size_t begin = (size_t)(at - buffer->text.at);
    replace(d, buffer, begin, begin + strlen(old), new);
    return begin + strlen(new);
}

static void ask_at_end(desk *d, mw_buffer *buffer) {
    size_t end = buffer->text.count;
    mw_ghost_ask(&d->editor, (mw_ghost_request){MW_GHOST_TEXT, buffer, end, .end = end});
}

/* ---- Documents ---- */

TEST(a_buffer_follows_random_changes_as_a_plain_string_does) {
    static const char *const pieces[] = {"", "a", "ab\n", "\r\n", "x x", "\n\n"};
    char truth[4096] = "";
    desk d;
    open_desk(&d);
    mw_buffer *buffer = open_file(&d, "a.py", "");
    for (uint64_t seed = 0; seed < 1000; seed++) {
        size_t length = strlen(truth), begin = mw_mix(seed, 0) % (length + 1);
        size_t end = MW_MIN(begin + mw_mix(seed, 1) % 3, length);
        const char *with = pieces[mw_mix(seed, 2) % MW_COUNT(pieces)];
        memmove(truth + begin + strlen(with), truth + end, length - end + 1);
        mw_copy(truth + begin, with, strlen(with));
        if (seed % 5)
            replace(&d, buffer, begin, end, with);
        else
            replace(&d, buffer, 0, length, truth);
        assert_true(mw_same_text(mw_buffer_text(buffer), mw_string_text(truth)));
        mw_find_next_edit(&d.editor, buffer, begin, true);
    }
    assert_true(strlen(truth) > 100 && d.editor.buffers.bytes == strlen(truth));
    close_desk(&d);
}

/* ---- Requests ---- */

TEST(a_request_waits_for_the_model) {
    desk d;
    open_desk(&d);
    ask_at_end(&d, open_file(&d, "a.py", "a"));
    settle(&d);
    assert_int_equal(d.answers, 0);
    load_model(&d);
    settle(&d);
    assert_int_equal(d.answers, 1);
    assert_string_equal(d.shown, "bcd");
    close_desk(&d);
}

TEST(a_change_ends_a_request_with_one_empty_answer_even_while_it_runs) {
    desk d;
    open_desk(&d);
    load_model(&d);
    mw_buffer *buffer = open_file(&d, "a.py", "a");
    ask_at_end(&d, buffer);
    mw_scheduler_turn(&d.editor.scheduler);
    assert_true(d.answers == 0 && d.t.passes == 1);
    replace(&d, buffer, 1, 1, "b");
    assert_true(d.answers == 1 && !*d.shown && !d.failures);
    settle(&d);
    assert_int_equal(d.answers, 1);
    close_desk(&d);
}

TEST(a_change_is_worked_on_before_anyone_asks_and_a_burst_of_them_only_once) {
    desk d;
    open_desk(&d);
    load_model(&d);
    mw_buffer *buffer = open_file(&d, "a.py", "");
    size_t tokenized = d.t.tokenized;
    for (size_t i = 0; i < 100; i++)
        replace(&d, buffer, 0, buffer->text.count, i % 2 ? "a" : "x");
    assert_true(d.t.tokenized == tokenized && d.t.passes == 0);
    settle(&d);
    size_t passes = d.t.passes;
    ask_at_end(&d, buffer);
    settle(&d);
    assert_true(passes > 0 && passes < 10 && d.t.passes == passes);
    assert_string_equal(d.shown, "bcd");
    close_desk(&d);
}

/* ---- Windows ---- */

static size_t holds_nothing(void *engine, uint64_t scope, const mw_token *ids, size_t count) {
    (void)engine, (void)scope, (void)ids, (void)count;
    return 0;
}

TEST(a_short_window_answers_until_the_engine_holds_the_long_one) {
    char text[901] = "";
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = "x x x x x\n"[i % 10];
    desk d;
    open_desk(&d);
    load_model(&d);
    mw_buffer *buffer = open_file(&d, "a.py", text);
    d.t.session->count_held = holds_nothing;
    ask_at_end(&d, buffer);
    while (!d.answers)
        mw_scheduler_turn(&d.editor.scheduler);
    assert_true(d.was_short && d.editor.pending[MW_LONG_WINDOW]);
    assert_true(mw_scheduler_patience(&d.editor.scheduler) > 0);
    settle(&d);
    assert_null(d.editor.pending[MW_LONG_WINDOW]);
    d.t.session->count_held = NULL;
    ask_at_end(&d, buffer);
    settle(&d);
    assert_true(d.answers == 2 && !d.was_short);
    close_desk(&d);
}

/* ---- What files give each other ---- */

static bool place_shows(const desk *d, const char *text) {
    const mw_snippets *snippets = &d->editor.places.at[0].snippets;
    for (size_t i = 0; i < snippets->count; i++)
        if (memmem(snippets->at[i].text.bytes, snippets->at[i].text.length, text, strlen(text)))
            return true;
    return false;
}

TEST(what_was_written_leads_a_prompt_unless_it_is_private) {
    desk d;
    open_desk(&d);
    load_model(&d);
    replace(&d, open_file(&d, "b.py", ""), 0, 0, "count = 1\npassword = 'hunter22'\n");
    replace(&d, open_file(&d, ".env", ""), 0, 0, "HOST=inner\n");
    mw_ghost_end_all(&d.editor, NULL, NULL);
    mw_buffer *buffer = open_file(&d, "a.py", "a");
    settle(&d);
    assert_true(place_shows(&d, "count = 1") && place_shows(&d, "password"));
    assert_false(place_shows(&d, "hunter22") || place_shows(&d, "inner"));
    replace(&d, open_file(&d, "c.py", ""), 0, 0, "later = 2\n");
    ask_at_end(&d, buffer);
    settle(&d);
    assert_true(d.editor.places.at[0].buffer == buffer && !place_shows(&d, "later"));
    close_desk(&d);
}

/* ---- Next edits ---- */

TEST(a_change_made_twice_is_proposed_with_no_pass_until_it_is_declined) {
    desk d;
    open_desk(&d);
    mw_buffer *buffer = open_file(&d, "a.py", "a = fetch(1)\nb = fetch(2)\nc = fetch(3)\n");
    assert_null(mw_find_next_edit(&d.editor, buffer, 0, true));
    type_over(&d, buffer, "fetch", "load");
    size_t cursor = type_over(&d, buffer, "fetch", "load");
    const mw_next_edit *edit = mw_find_next_edit(&d.editor, buffer, cursor, true);
    assert_non_null(edit);
    assert_true(mw_same_text(edit->whole.with, mw_string_text("load")));
    assert_true(edit->whole.begin == strlen("a = load(1)\nb = load(2)\nc = ") &&
                edit->whole.end == edit->whole.begin + strlen("fetch"));
    mw_decline_next_edit(&d.editor);
    assert_null(mw_find_next_edit(&d.editor, buffer, cursor, true));
    assert_int_equal(d.t.passes, 0);
    close_desk(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_follows_random_changes_as_a_plain_string_does),
        cmocka_unit_test(a_request_waits_for_the_model),
        cmocka_unit_test(a_change_ends_a_request_with_one_empty_answer_even_while_it_runs),
        cmocka_unit_test(a_change_is_worked_on_before_anyone_asks_and_a_burst_of_them_only_once),
        cmocka_unit_test(a_short_window_answers_until_the_engine_holds_the_long_one),
        cmocka_unit_test(what_was_written_leads_a_prompt_unless_it_is_private),
        cmocka_unit_test(a_change_made_twice_is_proposed_with_no_pass_until_it_is_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
