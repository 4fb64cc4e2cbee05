#include "rules/rules.h"

#include "grammar/grammar.h"

static mw_text text_of(mw_bytes bytes) {
    return (mw_text){bytes.at, bytes.count};
}

static const char *rule_name(const mw_settings *settings) {
    if (settings->regex.at)
        return "regex";
    return settings->json_schema.at ? "json_schema" : "grammar";
}

mw_status mw_rules_translate(mw_settings *settings, mw_error *error) {
    mw_bytes given = settings->grammar, *gbnf = &settings->grammar;
    *gbnf = (mw_bytes){0};
    if (settings->regex.at)
        return mw_grammar_from_regex(text_of(settings->regex), gbnf, error);
    if (settings->json_schema.at)
        return mw_grammar_from_schema(text_of(settings->json_schema), gbnf, error);
    mw_status status = given.at ? mw_grammar_from_gbnf(text_of(given), gbnf, error) : MW_OK;
    free(given.at);
    return status;
}

static mw_status compile(mw_rules *rules, const mw_workspace *work) {
    const mw_engine_traits *engine = work->engine;
    const mw_bytes *gbnf = &work->settings->grammar;
    if (!engine->compile)
        return mw_fail(work->error, MW_ERROR_UNSUPPORTED,
                       "%s needs XGrammar, and this midword was built without it",
                       rule_name(work->settings));
    mw_recognizer made = {0};
    mw_error cause = {MW_ERROR_CALLBACK, "the compiler failed"};
    mw_status status = engine->compile(engine->compiler, gbnf->at, gbnf->count, &made, &cause);
    if (status != MW_OK)
        return mw_fail(work->error, status, "%s: %s", rule_name(work->settings), cause.message);
    rules->recognizer = made;
    rules->compiled = true;
    return mw_check_recognizer(&rules->recognizer, &made, work->error);
}

static mw_status list_if_few(mw_rules *rules, const mw_workspace *work) {
    mw_reader reader;
    char first;
    MW_TRY(mw_reader_open(&reader, &rules->recognizer, work->error));
    mw_status status = MW_OK;
    if (!mw_reader_may_end(&reader) && !mw_reader_next_bytes(&reader, NULL, NULL, &first, 1))
        status =
            mw_fail(work->error, MW_ERROR_ARGUMENT, "%s allows no text", rule_name(work->settings));
    if (status == MW_OK)
        status = mw_list_gather(&rules->list, &reader, work->vocab, false, work->error);
    mw_reader_close(&reader);
    return status;
}

mw_status mw_rules_build(mw_rules *rules, const mw_workspace *work, mw_text before) {
    const mw_settings *settings = work->settings;
    MW_ALLOCATED(mw_phrases_new(settings, MW_SHUNNED, before, &rules->shunned) &&
                     mw_phrases_new(settings, MW_FAVOURED, before, &rules->favoured),
                 work->error);
    for (size_t i = 0; i < settings->choices.ends.count; i++)
        MW_ALLOCATED(mw_strings_add(&rules->list.texts, mw_string_at(&settings->choices, i)),
                     work->error);
    if (settings->choices.ends.count)
        return mw_list_index(&rules->list, work->error);
    rules->recognizer = settings->recognizer;
    if (settings->grammar.at && !work->engine->takes_grammars)
        MW_TRY(compile(rules, work));
    return rules->recognizer.start ? list_if_few(rules, work) : MW_OK;
}

void mw_rules_release(mw_rules *rules) {
    mw_phrases_free(rules->shunned);
    mw_phrases_free(rules->favoured);
    if (rules->compiled && rules->recognizer.close)
        rules->recognizer.close(rules->recognizer.user);
    mw_list_release(&rules->list);
}

bool mw_rule_mask(const mw_workspace *work, mw_reader *reader, uint32_t *bits) {
    const mw_tokens *ends = &work->settings->end_tokens;
    size_t size = work->vocab->size;
    uint32_t any = 0;
    mw_reader_mask(reader, work->vocab, bits);
    for (size_t i = 0; !work->settings->ignore_eos && i < ends->count; i++)
        mw_mask_remove(bits, (size_t)ends->at[i]);
    if (size % 32)
        bits[size / 32] &= (1U << size % 32) - 1;
    for (size_t word = 0; word < mw_mask_words(size); word++)
        any |= bits[word];
    return any;
}
