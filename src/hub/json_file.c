#include "hub/json_file.h"

/* Python writes Infinity and NaN, which JSON lacks. They become numbers of the same length, too
 * large to be taken for anything usual. */
static void replace_python_numbers(char *text) {
    bool quoted = false;
    for (char *at = text; *at; at++) {
        if (quoted && at[0] == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && !strncmp(at, "Infinity", 8))
            mw_copy(at, "1.00e308", 8);
        else if (!quoted && !strncmp(at, "NaN", 3))
            mw_copy(at, "9e9", 3);
    }
}

static mw_status parse_object(const char *path, const mw_bytes *text, json_t **json,
                              mw_error *error) {
    json_error_t cause;
    replace_python_numbers(text->at);
    /* tokenizer_config.json often holds a model_max_length that no integer type can. */
    *json = json_loadb(text->at, text->count, JSON_DECODE_INT_AS_REAL, &cause);
    if (!*json)
        return mw_fail(error, MW_ERROR_FORMAT, "%s is not valid UTF-8 JSON: line %d: %s", path,
                       cause.line, cause.text);
    if (json_is_object(*json))
        return MW_OK;
    json_decref(*json);
    *json = NULL;
    return mw_fail(error, MW_ERROR_FORMAT, "%s does not hold a JSON object", path);
}

mw_status mw_read_json(const char *folder, const char *name, bool required, json_t **json,
                       mw_error *error) {
    mw_path path;
    *json = NULL;
    MW_TRY(mw_path_format(&path, error, "%s/%s", folder, name));
    if (mw_file_size(path.text) < 0)
        return required ? mw_fail(error, MW_ERROR_FORMAT, "%s has no %s", folder, name) : MW_OK;
    mw_bytes text = {0};
    mw_status status = mw_read_text(path.text, &text, error);
    if (status == MW_OK)
        status = parse_object(path.text, &text, json, error);
    free(text.at);
    return status;
}
