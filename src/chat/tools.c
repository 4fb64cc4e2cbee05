#include "chat/tools.h"

#include "base/limits.h"
#include "grammar/grammar.h"
#include "schema/schema.h"
#include "json/verbatim.h"

enum {
    MOST_TOOLS = 240
};

static json_t *field(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static const char *name_of(const json_t *tool) {
    return json_string_value(field(field(tool, "function"), "name"));
}

const mw_tool *mw_tool_named(const mw_tools *tools, mw_text name) {
    for (size_t i = 0; i < tools->all.count; i++)
        if (mw_same_text(mw_string_text(tools->all.at[i].name), name))
            return &tools->all.at[i];
    return NULL;
}

/* ---- The functions ---- */

/* By the standard, such a schema would allow any key. But its author means none. */
static bool names_no_arguments(json_t *parameters) {
    const char *keyword;
    json_t *value;
    json_object_foreach (parameters, keyword, value) {
        bool is_empty = json_is_false(value) || json_is_null(value) ||
                        (json_is_object(value) && !json_object_size(value)) ||
                        (json_is_array(value) && !json_array_size(value));
        bool allows_keys = !strcmp(keyword, "additionalProperties") && json_is_object(value);
        if ((!is_empty || allows_keys) &&
            !mw_is_listed("type title description $schema strict", keyword))
            return false;
    }
    return !parameters || json_is_object(parameters);
}

/* Arguments are an object, whether or not the schema says so. NULL if memory is short. */
static char *schema_of(const json_t *tool) {
    json_t *given = field(field(tool, "function"), "parameters");
    if (names_no_arguments(given))
        return strdup("{\"const\":{}}");
    if (json_is_string(given))
        return strdup(json_string_value(given));
    json_t *schema = json_copy(given);
    if (!field(schema, "type"))
        json_object_set_new(schema, "type", json_string("object"));
    return mw_dump_json_exactly(schema);
}

static mw_status read_functions(mw_tools *tools, const json_t *list, mw_error *error) {
    if (list && !json_is_array(list))
        return mw_fail(error, MW_ERROR_ARGUMENT, "tools must be an array");
    if (json_array_size(list) > MOST_TOOLS)
        return mw_fail(error, MW_ERROR_LIMIT, "tools may have at most %d entries", MOST_TOOLS);
    MW_ALLOCATED(MW_RESERVE(&tools->all, json_array_size(list)), error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = name_of(json_array_get(list, i));
        if (!name || !*name || strlen(name) > MW_MAX_STRING_BYTES ||
            mw_tool_named(tools, mw_string_text(name)))
            return mw_fail(error, MW_ERROR_ARGUMENT,
                           "tools must be functions, each with a name of its own");
        char *schema = schema_of(json_array_get(list, i));
        MW_ALLOCATED(schema, error);
        tools->all.at[tools->all.count++] = (mw_tool){name, schema, false};
    }
    return MW_OK;
}

/* ---- The choice ---- */

static mw_status allow(mw_tools *tools, const char *name, mw_error *error) {
    const mw_tool *found = mw_tool_named(tools, mw_string_text(name));
    if (!found)
        return mw_fail(error, MW_ERROR_ARGUMENT, "tool_choice must name a function in tools");
    if (!found->is_allowed)
        tools->allowed++;
    tools->all.at[found - tools->all.at].is_allowed = true;
    return MW_OK;
}

static mw_status read_mode(mw_tools *tools, const json_t *mode, mw_error *error) {
    const char *word = mode ? json_string_value(mode) : "auto";
    if (!word || !mw_is_listed("none auto required", word))
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "tool_choice must be none, auto, required, a function or allowed_tools");
    if (!strcmp(word, "auto"))
        tools->choice = MW_MAY_CALL;
    if (!strcmp(word, "required"))
        tools->choice = MW_MUST_CALL;
    return MW_OK;
}

static mw_status read_choice(mw_tools *tools, const json_t *choice, mw_error *error) {
    const json_t *subset = field(choice, "allowed_tools"), *listed = field(subset, "tools");
    if (json_is_object(choice) && !subset) {
        tools->choice = MW_MUST_CALL;
        tools->takes_several = json_false();
        return allow(tools, name_of(choice), error);
    }
    MW_TRY(read_mode(tools, subset ? field(subset, "mode") : choice, error));
    if (subset && !json_is_array(listed))
        return mw_fail(error, MW_ERROR_ARGUMENT, "tool_choice must list its allowed tools");
    for (size_t i = 0; i < json_array_size(listed); i++)
        MW_TRY(allow(tools, name_of(json_array_get(listed, i)), error));
    for (size_t i = 0; !subset && tools->choice != MW_NO_CALL && i < tools->all.count; i++)
        MW_TRY(allow(tools, tools->all.at[i].name, error));
    return MW_OK;
}

mw_status mw_tools_read(mw_tools *tools, const json_t *fields, mw_error *error) {
    tools->takes_several = field(fields, "parallel_tool_calls");
    if (tools->takes_several && !json_is_boolean(tools->takes_several))
        return mw_fail(error, MW_ERROR_ARGUMENT, "parallel_tool_calls must be true or false");
    MW_TRY(read_functions(tools, field(fields, "tools"), error));
    MW_TRY(read_choice(tools, field(fields, "tool_choice"), error));
    if (!tools->allowed && tools->choice == MW_MUST_CALL)
        return mw_fail(error, MW_ERROR_ARGUMENT, "tool_choice requires a call, but allows no tool");
    if (!tools->allowed)
        tools->choice = MW_NO_CALL;
    return MW_OK;
}

void mw_tools_release(mw_tools *tools) {
    for (size_t i = 0; i < tools->all.count; i++)
        free(tools->all.at[i].schema);
    free(tools->all.at);
}

/* ---- The schemas ---- */

static mw_status check_translation(const mw_schema *schema, mw_text gbnf,
                                   const mw_engine_traits *engine, bool by_parts, mw_error *error) {
    mw_grammar_size size;
    MW_TRY(mw_grammar_measure(gbnf, "json_schema", &size, error));
    if (engine->takes_grammars)
        return mw_schema_refuse_validator(schema, error);
    if (by_parts && mw_schema_needs_validator_at_root(schema))
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "this model writes arguments one by one, so a condition that ties them "
                       "together cannot be enforced; put it inside one argument");
    return MW_OK;
}

static mw_status check_schema(const mw_tool *tool, const mw_engine_traits *engine, bool by_parts,
                              mw_error *error) {
    mw_text text = mw_string_text(tool->schema);
    if (text.length > MW_MAX_RULE_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "its schema is over the limit of 1 MiB");
    mw_schema *schema = NULL;
    mw_bytes gbnf = {0};
    mw_status status = mw_schema_new(text, !engine->takes_grammars, &schema, &gbnf, error);
    if (status == MW_OK)
        status = check_translation(schema, mw_text_of(gbnf), engine, by_parts, error);
    mw_schema_free(schema);
    free(gbnf.at);
    return status;
}

mw_status mw_tools_check(const mw_tools *tools, const mw_engine_traits *engine, bool by_parts,
                         mw_error *error) {
    if (tools->allowed && !engine->compile && !engine->takes_grammars)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "tools need XGrammar, and this midword was built without it");
    for (const mw_tool *tool = tools->all.at; tool < tools->all.at + tools->all.count; tool++) {
        mw_error cause;
        mw_status status = tool->is_allowed ? check_schema(tool, engine, by_parts, &cause) : MW_OK;
        if (status != MW_OK)
            return mw_fail(error, status, "tools: %.64s: %s", tool->name, cause.message);
    }
    return MW_OK;
}
