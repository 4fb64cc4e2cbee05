/* The JSON of vLLM's /v1/completions. */
#include "engine/vllm/parts.h"

json_t *mw_vllm_ids(const mw_token *ids, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(array, json_integer(ids[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

/* Whatever is left out would come from the model's generation config. */
json_t *mw_vllm_request(const mw_vllm *vllm, const mw_token *path, size_t length) {
    json_t *request =
        json_loads("{\"max_tokens\": 1, \"temperature\": 1, \"top_p\": 1, \"top_k\": 0,"
                   "\"min_p\": 0, \"repetition_penalty\": 1, \"logprobs\": 0,"
                   "\"ignore_eos\": true, \"return_token_ids\": true,"
                   "\"return_tokens_as_token_ids\": true}",
                   0, NULL);
    int failed = json_object_set_new(request, "model", json_string(vllm->name));
    failed |= json_object_set_new(request, "prompt", mw_vllm_ids(path, length));
    if (failed)
        json_decref(request);
    return failed ? NULL : request;
}

json_t *mw_vllm_query_request(const mw_vllm *vllm, const mw_query *query) {
    const mw_bytes *salt = &query->settings->cache_salt;
    json_t *request = mw_vllm_request(vllm, query->path, query->length);
    if (!salt->count ||
        json_object_set_new(request, "cache_salt", json_stringn(salt->at, salt->count)) == 0)
        return request;
    json_decref(request);
    return NULL;
}

void mw_vllm_add_bias(json_t *request, mw_token id, double bias) {
    char key[16];
    snprintf(key, sizeof key, "%d", id);
    if (!json_object_get(request, "logit_bias"))
        json_object_set_new(request, "logit_bias", json_object());
    json_t *biases = json_object_get(request, "logit_bias");
    json_object_set_new(
        biases, key, json_real(fmax(json_number_value(json_object_get(biases, key)) + bias, -100)));
}

void mw_vllm_add_regex(json_t *request, const char *prefix, size_t length) {
    mw_path regex = {""};
    size_t at = 0;
    for (size_t i = 0; i < length && at + 16 < sizeof regex.text; i++)
        at += (size_t)snprintf(regex.text + at, 5, "\\x%02x", (unsigned char)prefix[i]);
    snprintf(regex.text + at, 8, "[\\s\\S]*");
    json_object_set_new(request, "structured_outputs", json_pack("{ss}", "regex", regex.text));
}

mw_call *mw_vllm_send(mw_vllm *vllm, json_t *request) {
    return request ? mw_link_call(&vllm->link, "/v1/completions", request) : NULL;
}

mw_choice mw_vllm_choice(const mw_vllm *vllm, const char *key, const json_t *value) {
    long id = strncmp(key, "token_id:", 9) ? -1 : strtol(key + 9, NULL, 10);
    bool known = id >= 0 && (size_t)id < vllm->vocab->size && json_is_number(value);
    double logprob = json_number_value(value);
    return (mw_choice){known ? (mw_token)id : MW_NO_TOKEN, 0,
                       logprob <= -9999 ? -INFINITY : logprob};
}

mw_status mw_vllm_read(const mw_vllm *vllm, mw_call *call, float *row, mw_token *drawn,
                       mw_error *error) {
    json_t *reply, *values, *value;
    MW_TRY(mw_call_result(call, &reply, error));
    const char *key;
    bool shaped = !json_unpack(reply, "{s[{s[i]s{s[o]}}]}", "choices", "token_ids", drawn,
                               "logprobs", "top_logprobs", &values);
    json_object_foreach (shaped ? values : NULL, key, value) {
        mw_choice choice = mw_vllm_choice(vllm, key, value);
        if (choice.token != MW_NO_TOKEN)
            row[choice.token] = (float)choice.logprob;
    }
    json_decref(reply);
    if (!shaped || *drawn < 0 || (size_t)*drawn >= vllm->vocab->size)
        return mw_fail(error, MW_ERROR_NETWORK,
                       "vLLM's reply has no usable token id and log-probabilities; " MW_VLLM_LEAST);
    return MW_OK;
}

void mw_vllm_fill(const mw_vllm *vllm, float *row, float value) {
    for (size_t id = 0; id < vllm->vocab->size; id++)
        row[id] = value;
}
