#include "rules/constraints.h"

#include <stdio.h>

#include "base/limits.h"
#include "grammar/grammar.h"
#include "recognizers/gather.h"

static const char *rule_name(const mw_settings *settings) {
    if (settings->regex.at)
        return "regex";
    return settings->json_schema.at ? "json_schema" : "grammar";
}

mw_status mw_translate_rule(mw_settings *settings, const mw_engine_traits *engine,
                            mw_error *error) {
    mw_bytes given = settings->grammar, *gbnf = &settings->grammar;
    *gbnf = (mw_bytes){0};
    if (settings->regex.at)
        return mw_grammar_from_regex(mw_text_of(settings->regex), gbnf, error);
    if (settings->json_schema.at)
        return mw_schema_new(mw_text_of(settings->json_schema), !engine->takes_grammars,
                             &settings->schema, gbnf, error);
    mw_status status = given.at ? mw_grammar_from_gbnf(mw_text_of(given), gbnf, error) : MW_OK;
    free(given.at);
    return status;
}

static bool write_scoped_grammar(const mw_work *work, mw_bytes *gbnf) {
    const mw_settings *settings = work->settings;
    char line[32];
    size_t length =
        (size_t)snprintf(line, sizeof line, "# %llx\n", (unsigned long long)mw_scope(work));
    return (!settings->cache_salt.count || MW_APPEND(gbnf, line, length)) &&
           MW_APPEND(gbnf, settings->grammar.at, settings->grammar.count) && MW_PUSH(gbnf, '\0');
}

static mw_status compile(mw_constraints *c, const mw_work *work) {
    const mw_engine_traits *engine = work->engine;
    if (!engine->compile)
        return mw_fail(work->error, MW_ERROR_UNSUPPORTED,
                       "%s needs XGrammar, and this midword was built without it",
                       rule_name(work->settings));
    mw_recognizer made = {0};
    mw_error cause = {MW_ERROR_CALLBACK, "the compiler failed"};
    mw_bytes gbnf = {0};
    mw_status status =
        write_scoped_grammar(work, &gbnf)
            ? engine->compile(engine->compiler, gbnf.at, gbnf.count - 1, &made, &cause)
            : mw_no_memory(&cause);
    free(gbnf.at);
    if (status != MW_OK)
        return mw_fail(work->error, status, "%s: %s", rule_name(work->settings), cause.message);
    c->compiled = made;
    return mw_check_recognizer(&c->compiled, &made, work->error);
}

static mw_status wait_until_ready(const mw_reader *reader, const mw_work *work) {
    mw_error cause = {MW_ERROR_CALLBACK, "the recognizer failed"};
    mw_status status;
    while ((status = mw_reader_wait(reader, &cause)) == MW_RUNNING)
        MW_TRY(mw_check_interruption(work));
    if (status != MW_OK)
        return mw_fail(work->error, status, "%s: %s", rule_name(work->settings), cause.message);
    return MW_OK;
}

static mw_status list_texts(mw_list *list, mw_reader *reader, const mw_work *work,
                            bool may_be_few) {
    char first;
    MW_TRY(wait_until_ready(reader, work));
    if (!mw_reader_may_end(reader) && !mw_reader_next_bytes(reader, &first, 1))
        return mw_fail(work->error, MW_ERROR_ARGUMENT, "%s allows no text",
                       rule_name(work->settings));
    mw_gathering all = {.reader = reader, .work = work, .most = MW_MAX_LISTED};
    mw_status status = may_be_few ? MW_RUNNING : MW_OK;
    while (status == MW_RUNNING)
        status = mw_gather(&all);
    *list = all.list;
    all.list = (mw_list){0};
    mw_gathering_release(&all);
    return status;
}

static mw_status list_if_few(mw_constraints *c, const mw_work *work, bool may_be_few) {
    mw_reader reader;
    MW_TRY(mw_reader_open(&reader, &c->recognizer, work->error));
    mw_status status = list_texts(&c->list, &reader, work, may_be_few);
    mw_reader_close(&reader);
    return status;
}

mw_status mw_constraints_compile(mw_constraints *c, const mw_work *work) {
    const mw_settings *settings = work->settings;
    for (size_t i = 0; i < settings->choices.ends.count; i++)
        MW_ALLOCATED(mw_strings_add(&c->list.texts, mw_string_at(&settings->choices, i)),
                     work->error);
    if (settings->choices.ends.count)
        return mw_list_index(&c->list, work->error);
    c->recognizer = settings->recognizer;
    if (!settings->grammar.at)
        return c->recognizer.start ? list_if_few(c, work, true) : MW_OK;
    mw_grammar_size size;
    MW_TRY(
        mw_grammar_measure(mw_text_of(settings->grammar), rule_name(settings), &size, work->error));
    if (work->engine->takes_grammars)
        return mw_schema_refuse_validator(settings->schema, work->error);
    MW_TRY(compile(c, work));
    if (!size.forces_little) /* XGrammar finds all that is forced at once, however long */
        c->compiled.forced = NULL;
    MW_ALLOCATED(!settings->schema || mw_find_json_marks(work->vocab, &c->marks), work->error);
    c->unique_keys = (mw_unique_keys){&c->compiled, work->vocab, &c->marks};
    c->recognizer = mw_schema_may_repeat_keys(settings->schema)
                        ? mw_unique_keys_recognizer(&c->unique_keys)
                        : c->compiled;
    if (settings->json_part.notation == MW_WHOLE_JSON)
        return list_if_few(c, work, size.may_be_few);
    MW_TRY(list_if_few(c, work, false));
    c->part = (mw_part_rule){&settings->json_part, work->vocab, .json = c->recognizer};
    MW_ALLOCATED(mw_part_recognizer(&c->part, &c->recognizer), work->error);
    return MW_OK;
}

mw_status mw_build_phrases(const mw_work *work, const mw_prompt *prompt, mw_phrase_kind kind,
                           mw_phrases **phrases) {
    if (!mw_has_phrases(work->settings))
        return MW_OK;
    mw_bytes end = {0};
    bool built = mw_prompt_spell_end(work->vocab, prompt, 2 * (size_t)MW_MAX_STRING_BYTES, &end) &&
                 mw_phrases_new(work->settings, kind, mw_text_of(end), phrases);
    free(end.at);
    MW_ALLOCATED(built, work->error);
    return MW_OK;
}

mw_status mw_constraints_build(mw_constraints *c, const mw_work *work, const mw_prompt *prompt) {
    MW_TRY(mw_build_phrases(work, prompt, MW_PENALIZED, &c->penalized));
    MW_TRY(mw_constraints_compile(c, work));
    return mw_spellings_build(&c->spellings, work, prompt, &c->list, INFINITY);
}

void mw_constraints_release(mw_constraints *c) {
    mw_phrases_free(c->penalized);
    if (c->compiled.close)
        c->compiled.close(c->compiled.user);
    free(c->marks.at);
    free(c->part.special);
    mw_list_release(&c->list);
    mw_spellings_release(&c->spellings);
}
