#include "structured.h"

/* Takes the value, which may be NULL. It fails if another field has given that rule. */
static mw_status set_rule(exchange *x, const char *name, json_t *value) {
    if (!value)
        return MW_OK;
    bool clashes = api_get(x->fields, name) && !json_equal(api_get(x->fields, name), value);
    exchange_set(x, name, value);
    return clashes ? mw_fail(error_of(x), MW_ERROR_ARGUMENT, "two fields give a %s", name) : MW_OK;
}

static json_t *any_object(void) {
    return json_pack("{ss}", "type", "object");
}

static mw_status read_response_format(exchange *x) {
    const json_t *format = api_get(x->fields, "response_format"), *type = api_get(format, "type");
    json_t *schema = api_get(api_get(format, "json_schema"), "schema");
    if (!schema) /* llama-server has it here */
        schema = api_get(format, "schema");
    if (schema || api_is_text(type, "json_object"))
        return set_rule(x, "json_schema", schema ? json_incref(schema) : any_object());
    if (api_is_text(type, "json_schema"))
        return api_wrong_type("response_format", "given a json_schema with a schema", error_of(x));
    if (format && !api_is_text(type, "text"))
        return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED,
                       "response_format must have the type text, json_object or json_schema");
    return MW_OK;
}

static mw_status read_vllm_fields(exchange *x) {
    static const char *const names[][3] = {{"choices", "choice", "guided_choice"},
                                           {"regex", "regex", "guided_regex"},
                                           {"json_schema", "json", "guided_json"},
                                           {"grammar", "grammar", "guided_grammar"}};
    json_t *value, *outputs = api_get(x->fields, "structured_outputs");
    const char *key;
    if (outputs && !json_is_object(outputs))
        return api_wrong_type("structured_outputs", "an object", error_of(x));
    json_object_foreach (outputs, key, value) {
        if (!json_is_null(value) &&
            !mw_is_listed("choice regex json grammar json_object disable_any_whitespace "
                          "disable_additional_properties disable_fallback",
                          key))
            return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED,
                           "structured_outputs: %.40s is not supported by this server", key);
    }
    for (size_t i = 0; i < MW_COUNT(names); i++) {
        MW_TRY(set_rule(x, names[i][0], json_incref(api_get(outputs, names[i][1]))));
        MW_TRY(set_rule(x, names[i][0], json_incref(api_get(x->fields, names[i][2]))));
    }
    return set_rule(x, "json_schema",
                    json_is_true(api_get(outputs, "json_object")) ? any_object() : NULL);
}

mw_status read_structured_fields(exchange *x) {
    if (api_is_text(api_get(x->fields, "grammar"), ""))
        exchange_set(x, "grammar", NULL);
    if (api_get(x->fields, "grammar") && json_is_true(api_get(x->fields, "grammar_lazy")))
        return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED,
                       "grammar_lazy is not supported by this server");
    MW_TRY(read_response_format(x));
    MW_TRY(read_vllm_fields(x));
    const json_t *choices = api_get(x->fields, "choices");
    if (json_is_array(choices) && !json_array_size(choices))
        return api_wrong_type("choices", "an array of at least one text", error_of(x));
    return MW_OK;
}
