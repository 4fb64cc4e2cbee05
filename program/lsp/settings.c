#include "settings.h"

static const char OWN[] = "project exclude sleep_seconds";

enum {
    USUAL_SLEEP_SECONDS = 600 /* longer than a pause for thought, and shorter than a meeting */
};

/* The client's, or else the flag's; or NULL. */
static const json_t *setting_named(const lsp *l, const char *name) {
    const json_t *own = api_get(l->settings, name);
    return own ? own : api_get(l->defaults, name);
}

double lsp_sleep_seconds(const lsp *l) {
    const json_t *given = setting_named(l, "sleep_seconds");
    return given ? json_number_value(given) : USUAL_SLEEP_SECONDS;
}

static mw_status apply(lsp *l, const json_t *fields, mw_settings *settings, mw_error *error) {
    mw_workspace *workspace = &l->editor.workspace;
    workspace->is_off = json_is_false(setting_named(l, "project"));
    workspace->exclude.count = 0;
    MW_TRY(api_get_lines(l->settings, "exclude", &workspace->exclude, error));
    MW_TRY(api_get_lines(l->defaults, "exclude", &workspace->exclude, error));
    MW_TRY(api_read_settings(fields, l->model ? mw_model_vocab(l->model) : NULL, settings, error));
    return mw_editor_set_settings(&l->editor, settings, error);
}

void lsp_apply_settings(lsp *l) {
    json_t *fields = json_object();
    mw_settings settings;
    json_object_update(fields, (json_t *)l->defaults);
    json_object_update(fields, l->settings);
    mw_settings_init(&settings);
    l->settings_error.status = apply(l, fields, &settings, &l->settings_error);
    mw_settings_release(&settings);
    json_decref(fields);
}

static mw_status check_own(const json_t *given, mw_error *error) {
    const json_t *sleep = api_get(given, "sleep_seconds");
    mw_bytes lines = {0};
    if (sleep && (!json_is_number(sleep) || json_number_value(sleep) < 0))
        return api_wrong_type("sleep_seconds", "a number of seconds, or 0 for never", error);
    MW_TRY(api_get_bool(given, "project", &(bool){true}, error));
    mw_status status = api_get_lines(given, "exclude", &lines, error);
    free(lines.at);
    return status;
}

static mw_status check(const lsp *l, const json_t *given, mw_error *error) {
    const mw_question_type *type = mw_question_type_of(MW_INLINE);
    mw_settings settings;
    MW_TRY(check_own(given, error));
    mw_settings_init(&settings);
    mw_status status =
        api_read_settings(given, l->model ? mw_model_vocab(l->model) : NULL, &settings, error);
    const mw_setting *refused = mw_first_unhonoured(&settings, &type->honours, type->no_bearing);
    mw_settings_release(&settings);
    if (status == MW_OK && refused)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s cannot be honoured by inline",
                       refused->name);
    return status;
}

static void complain_of_unknown(lsp *l, json_t *given) {
    json_t *notes = NULL;
    api_note_unknown(&notes, given, (const char *const[]){OWN, NULL});
    for (size_t i = 0; i < json_array_size(notes); i++)
        lsp_complain(&l->writer, json_string_value(json_array_get(notes, i)));
    json_decref(notes);
}

static bool differs(const json_t *a, const json_t *b, const char *name) {
    return api_get(a, name) != api_get(b, name) && !json_equal(api_get(a, name), api_get(b, name));
}

static bool is_known(const char *name, const json_t *value) {
    return mw_setting_named(name) || (mw_is_listed(OWN, name) && !json_is_object(value));
}

/* Some editors send every server the settings of all, each in a section of its own. */
bool lsp_take_settings(lsp *l, json_t *given, bool is_ours) {
    bool has_section = json_is_object(api_get(given, "midword")), has_known = false;
    json_t *value, *known = json_object();
    const char *name;
    mw_error error;
    if (has_section)
        given = api_get(given, "midword");
    json_object_foreach (given, name, value) {
        if (is_known(name, value))
            has_known = true;
        if (is_known(name, value) && !json_is_null(value))
            json_object_set(known, name, value);
        if (!json_is_object(value)) /* so it is no other server's section */
            is_ours = true;
    }
    if (is_ours || has_known || has_section)
        complain_of_unknown(l, given);
    bool is_good = check(l, known, &error) == MW_OK;
    if (!is_good)
        lsp_complain(&l->writer, error.message);
    if (!is_good || (!has_known && !has_section)) {
        json_decref(known);
        return false;
    }
    bool changes_project =
        differs(known, l->settings, "project") || differs(known, l->settings, "exclude");
    json_decref(l->settings);
    l->settings = known;
    lsp_apply_settings(l);
    return changes_project;
}
