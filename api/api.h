/* Requests and answers as JSON, for the command and the server alike. */
#ifndef MW_API_H
#define MW_API_H

#include <jansson.h>

#include "base/base.h"
#include "midword/midword.h"

enum {
    API_MAX_SAMPLES = 1 << 20
};

/* ---- json.c ---- */

/* A JSON object. Whole numbers past 2^63, such as some clients' seeds, are read as reals. */
mw_status api_parse(const char *text, size_t length, json_t **object, mw_error *error);
/* NULL if the field is absent or null. */
json_t *api_get(const json_t *object, const char *name);
mw_status api_wrong_type(const char *name, const char *wanted, mw_error *error);
/* These leave the value alone if the field is absent. */
mw_status api_get_bool(const json_t *object, const char *name, bool *value, mw_error *error);
mw_status api_get_whole(const json_t *object, const char *name, double low, double high,
                        int64_t *value, mw_error *error);
mw_status api_get_text(const json_t *object, const char *name, mw_text *value, mw_error *error);
/* Appends the field `name`, or else `name`_base64. */
mw_status api_get_bytes(const json_t *object, const char *name, mw_bytes *bytes, bool *present,
                        mw_error *error);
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

/* ---- fields.c ---- */

/* Without a vocabulary, tokens that are named by their text go unchecked. */
mw_status api_read_settings(const json_t *fields, const mw_vocab *vocab, mw_settings *settings,
                            mw_error *error);
/* Our own default: greedy, unless the fields show a wish to sample. */
bool api_implies_sampling(const json_t *fields);

/* ---- call.c ---- */

/* One prompt with its settings. Its samples share a seed and differ in number. */
typedef struct {
    mw_question question;
    mw_settings *settings;
    mw_tokens ids, path;
    mw_bytes text, continuation;
    size_t samples;
} api_call;

/* The caller releases the call either way. */
mw_status api_read_call(const mw_model *model, mw_question question, const json_t *fields,
                        api_call *call, mw_error *error);
void api_call_release(api_call *call);
mw_request api_request(const api_call *call, size_t sample);

/* ---- answers.c ---- */

/* What a choice adds to the text, or a control token's name. */
mw_text api_choice_text(const mw_vocab *vocab, mw_choice choice);
const char *api_finish_reason(mw_finish finish);
/* NULL past the last. */
const char *api_note(unsigned notes, size_t index);
void api_add_note(json_t *answer, const char *note);
/* Sets `search`, `cost` and any `notes`. */
void api_add_search(json_t *answer, const mw_result *result);
json_t *api_answer(const mw_vocab *vocab, const api_call *call, const mw_result *result);

#endif
