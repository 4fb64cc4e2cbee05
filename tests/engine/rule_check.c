/* Usage: rule_check < LINES
 * Each line has a `json_schema`, a `regex` or a `grammar`, and `texts`. It gets a line with whether
 * the rule allows each text and the `seconds` that it took to compile, or with the `error` that
 * refuses the rule. */
#include <stdio.h>

#include "api.h"
#include "engine/xgrammar/compiler.h"
#include "rules/constraints.h"
#include "table.h"

static mw_status judge(const json_t *line, const mw_work *work, json_t *reply) {
    json_t *allowed = api_get(reply, "allowed");
    mw_schema *schema = work->settings->schema;
    const json_t *texts = api_get(line, "texts");
    mw_constraints rules = {0};
    mw_reader reader = {0};
    mw_status status = mw_constraints_compile(&rules, work);
    if (status == MW_OK)
        status = mw_reader_open(&reader, &rules.recognizer, work->error);
    api_set(reply, "seconds", json_real(mw_now() - json_real_value(api_get(reply, "seconds"))));
    for (size_t i = 0; status == MW_OK && i < json_array_size(texts); i++) {
        const json_t *text = json_array_get(texts, i);
        mw_text own = {json_string_value(text), json_string_length(text)};
        bool read = mw_reader_read(&reader, own);
        mw_validation found = {read && mw_reader_may_end(&reader) ? MW_YES : MW_NO, false};
        if (found.is_valid && mw_schema_needs_validator(schema))
            status = mw_schema_validate(schema, own, true, &found, work->error);
        json_array_append_new(allowed, json_boolean(found.is_valid == MW_YES));
        mw_reader_back_to(&reader, 0);
    }
    mw_reader_close(&reader);
    mw_constraints_release(&rules);
    return status;
}

int main(void) {
    table t = {.tokens = "a|b"};
    if (table_open(&t, NULL) != MW_OK)
        return 1;
    mw_engine_traits engine = {.compile = mw_xgrammar_compile,
                               .compiler = mw_xgrammar_new(t.vocab)};
    for (json_t *line; (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL));) {
        mw_error error;
        mw_settings *settings = mw_settings_new();
        mw_work work = {t.vocab, settings, &engine, .error = &error};
        json_t *reply = json_pack("{s[]sf}", "allowed", "seconds", mw_now());
        if (api_read_settings(line, t.vocab, settings, &error) ||
            mw_translate_rule(settings, &engine, &error) || judge(line, &work, reply))
            api_set_text(reply, "error", error.message);
        json_dumpf(reply, stdout, 0);
        putchar('\n');
        json_decref(reply);
        json_decref(line);
        mw_schema_free(settings->schema);
        mw_settings_free(settings);
    }
    mw_xgrammar_free(engine.compiler);
    table_close(&t);
    return 0;
}
