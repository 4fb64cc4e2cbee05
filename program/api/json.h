/* Reading and writing the JSON of requests and answers. */
#ifndef MW_API_JSON_H
#define MW_API_JSON_H

#include "midword/midword.h"
#include "parse.h"

/* NULL if the field is absent or null. */
json_t *api_get(const json_t *object, const char *name);
bool api_is_text(const json_t *value, const char *text);
/* Whether an array has this string. */
bool api_lists(const json_t *array, const char *text);
mw_status api_wrong_type(const char *name, const char *wanted, mw_error *error);
/* These leave the value alone if the field is absent. */
mw_status api_get_bool(const json_t *object, const char *name, bool *value, mw_error *error);
mw_status api_get_whole(const json_t *object, const char *name, double low, double high,
                        int64_t *value, mw_error *error);
mw_status api_get_text(const json_t *object, const char *name, mw_text *value, mw_error *error);
/* Appends the field `name`, or else `name`_base64. */
mw_status api_get_bytes(const json_t *object, const char *name, mw_bytes *bytes, bool *present,
                        mw_error *error);
/* Appends a string, or each of an array of them, as a line. A zero follows them. */
mw_status api_get_lines(const json_t *object, const char *name, mw_bytes *lines, mw_error *error);
/* Strings that stay where they are in their JSON array. */
typedef struct {
    json_t *held;
    MW_ARRAY(mw_text) all;
} api_texts;

/* The caller releases them either way. */
mw_status api_get_texts(const json_t *object, const char *name, api_texts *texts, mw_error *error);
void api_texts_release(api_texts *texts);
mw_status api_read_id(const json_t *value, const char *name, mw_token *id, mw_error *error);
mw_status api_read_ids(const json_t *array, const char *name, mw_tokens *ids, mw_error *error);

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *api_string(const char *bytes, size_t length);
/* Sets `name`, and `name`_base64 too if the bytes are not UTF-8. */
void api_set_bytes(json_t *object, const char *name, const char *bytes, size_t length);
/* Null unless it is finite. */
json_t *api_number(double value);
json_t *api_ids(const mw_token *ids, size_t count);
json_t *api_byte_values(const char *bytes, size_t length);

/* Takes the value. */
static inline void api_set(json_t *object, const char *name, json_t *value) {
    json_object_set_new(object, name, value);
}

static inline void api_set_count(json_t *object, const char *name, uint64_t count) {
    api_set(object, name, json_integer((json_int_t)count));
}

/* NULL sets null. */
static inline void api_set_text(json_t *object, const char *name, const char *text) {
    api_set(object, name, text ? api_string(text, strlen(text)) : json_null());
}

#endif
