/* Reading a checkpoint's JSON files. */
#include "import/importing.h"

const char *mw_config_text(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

double mw_config_number(const json_t *object, const char *key, double fallback) {
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? fmax(fmin(json_number_value(number), 1e30), -1e30) : fallback;
}

mw_status mw_config_count(const mw_importing *import, const char *key, size_t fallback,
                          size_t *value) {
    double number = mw_config_number(import->config, key, (double)fallback);
    if (number < 1 || number > 1 << 24 || number != floor(number))
        return mw_fail(import->error, MW_ERROR_FORMAT, "%s/config.json has no usable %s",
                       import->folder, key);
    *value = (size_t)number;
    return MW_OK;
}

mw_status mw_refuse_import(const mw_importing *import, const char *what, const char *value) {
    return mw_fail(import->error, MW_ERROR_UNSUPPORTED,
                   "cannot import the %s '%.100s': " MW_GET_A_GGUF, what, value);
}

bool mw_config_is_set(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) || json_is_object(value) || json_string_length(value) ||
           json_number_value(value);
}
