#include "foreign.h"

#include "base/limits.h"
#include "structured.h"

/* Each of these could change the answer, and is refused unless its value is among the `neutral`
 * ones, which ask for nothing. A field that is neither here nor read elsewhere cannot change it. */
static const struct {
    const char *name, *neutral, *advice;
} REFUSED[] = {
    /* OpenAI's */
    {"audio", "[]", ""},
    {"function_call", "[\"none\", \"auto\"]", ""},
    {"functions", "[[]]", ""},
    {"modalities", "[[\"text\"]]", ""},
    {"moderation", "[]", ""},
    {"reasoning_effort", "[\"none\"]", ", unless the chat template uses it"},
    {"tool_choice", "[\"none\", \"auto\"]", ", except in a chat"},
    {"tools", "[[]]", ", except in a chat"},
    {"verbosity", "[\"medium\"]", ""},
    {"web_search_options", "[]", ""},
    {"best_of", "[0, 1]", " on this route"},
    /* llama-server's */
    {"adaptive_target", "[-1]", ""},
    {"dynatemp_range", "[0]", ""},
    {"image_data", "[[]]", ""},
    {"min_keep", "[0, 1]", ""},
    {"mirostat", "[0]", ""},
    {"post_sampling_probs", "[false]", ""},
    {"preserved_tokens", "[[]]", ""},
    {"reasoning_budget_tokens", "[-1]", ""},
    {"reasoning_control", "[false]", ""},
    {"reasoning_format", "[\"none\", \"auto\"]", ", except in a chat"},
    {"thinking_budget_tokens", "[-1]", ""},
    /* vLLM's */
    {"allowed_token_ids", "[]", "; see logit_bias"},
    {"bad_words", "[[]]", "; use ban"},
    {"chat_template", "[]", "; start it with --chat-template"},
    {"ec_transfer_params", "[{}]", ""},
    {"include_reasoning", "[true]", "; the thought is in reasoning_content"},
    {"include_stop_str_in_output", "[false]", ""},
    {"kv_transfer_params", "[{}]", ""},
    {"logits_processors", "[[]]", ""},
    {"logprob_token_ids", "[[]]", ""},
    {"prompt_embeds", "[]", ""},
    {"repetition_detection", "[]", ""},
    {"return_prompt_text", "[false]", "; see /apply-template"},
    {"return_token_ids", "[false]", ""},
    {"return_token_offsets", "[false]", ""},
    {"return_tokens_as_token_ids", "[false]", ""},
    {"skip_special_tokens", "[true]", ""},
    {"structural_tag", "[]", ""},
    {"thinking_token_budget", "[]", ""},
    {"truncate_prompt_tokens", "[]", "; use truncate"},
    {"truncation_side", "[\"left\"]", ""},
    {"use_beam_search", "[false]", ""},
    {"vllm_xargs", "[{}]", ""},
    {"watermarking", "[false]", ""},
};

static bool is_among(const json_t *value, const char *listed) {
    json_t *choices = json_loads(listed, 0, NULL);
    bool found = false;
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        if (json_is_number(value) && json_is_number(choice))
            found |= json_number_value(value) == json_number_value(choice);
        else
            found |= json_equal(value, choice);
    }
    json_decref(choices);
    return found;
}

static mw_status refuse(exchange *x, const char *name, const char *advice) {
    return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED, "%s is not supported by this server%s", name,
                   advice);
}

static mw_status refuse_the_unhonoured(exchange *x) {
    const json_t *choice = api_get(x->fields, "tool_choice");
    bool no_calls = api_is_text(choice, "none");
    for (size_t i = 0; i < MW_COUNT(REFUSED); i++) {
        const json_t *value = api_get(x->fields, REFUSED[i].name);
        bool is_honoured = x->protocol->is_chat
                               ? mw_is_listed("tools tool_choice reasoning_format", REFUSED[i].name)
                               : no_calls && mw_is_listed("tools tool_choice", REFUSED[i].name);
        if (value && !is_honoured && !is_among(value, REFUSED[i].neutral))
            return refuse(x, REFUSED[i].name, REFUSED[i].advice);
    }
    const json_t *adapters = api_get(x->fields, "lora");
    for (size_t i = 0; i < json_array_size(adapters); i++)
        if (json_number_value(api_get(json_array_get(adapters, i), "scale")) != 0)
            return refuse(x, "lora", "");
    return MW_OK;
}

/* ---- Other names for our own fields ---- */

static mw_status read_length(exchange *x) {
    int64_t predict = INT64_MIN;
    MW_TRY(api_get_whole(x->fields, "n_predict", INT32_MIN, INT32_MAX, &predict, error_of(x)));
    exchange_default(x, "max_tokens", json_incref(api_get(x->fields, "max_completion_tokens")));
    if (json_number_value(api_get(x->fields, "max_tokens")) == -1)
        exchange_set(x, "max_tokens", json_integer(INT32_MAX));
    /* A warm-up asks for no token, and llama-server gives it one, which reads the prompt. */
    if (predict >= 0)
        exchange_set(x, "max_tokens", json_integer(MW_MAX(predict, 1)));
    else if (predict != INT64_MIN)
        exchange_default(x, "max_tokens", json_integer(INT32_MAX));
    return MW_OK;
}

static mw_status read_penalties(exchange *x) {
    json_t *repeat = api_get(x->fields, "repeat_penalty");
    int64_t window = -1;
    MW_TRY(api_get_whole(x->fields, "repeat_last_n", 0, INT32_MAX, &window, error_of(x)));
    exchange_default(x, "repetition_penalty", json_incref(repeat));
    if (window < 0 && (!repeat || json_number_value(repeat) == 1))
        return MW_OK;
    /* Whoever uses llama-server's names expects its window, which takes in the prompt. */
    exchange_default(x, "penalty_window", json_integer(window < 0 ? 64 : window));
    exchange_default(x, "penalize_prompt", json_true());
    if (window == 0) {
        exchange_set(x, "repetition_penalty", NULL);
        exchange_set(x, "presence_penalty", NULL);
        exchange_set(x, "frequency_penalty", NULL);
    }
    return MW_OK;
}

static mw_status read_endings(exchange *x) {
    json_t *stops = api_get(x->fields, "stop"), *ids = api_get(x->fields, "stop_token_ids");
    if (json_is_string(stops) && !json_string_length(stops))
        exchange_set(x, "stop", NULL);
    stops = api_get(x->fields, "stop");
    for (size_t i = json_array_size(stops); i-- > 0;)
        if (api_is_text(json_array_get(stops, i), ""))
            json_array_remove(stops, i);
    if (ids && !json_is_array(ids))
        return api_wrong_type("stop_token_ids", "an array of token ids", error_of(x));
    if (json_array_size(ids) && json_is_true(api_get(x->fields, "ignore_eos")))
        return refuse(x, "stop_token_ids", " together with ignore_eos");
    exchange_default(x, "end_tokens", json_array());
    json_array_extend(api_get(x->fields, "end_tokens"), ids);
    MW_TRY(
        api_get_whole(x->fields, "n_indent", INT32_MIN, INT32_MAX, &x->least_indent, error_of(x)));
    return api_get_whole(x->fields, "t_max_predict_ms", -0x1p53, 0x1p53, &x->predict_ms,
                         error_of(x));
}

static mw_status read_logprobs(exchange *x) {
    const json_t *of_prompt = api_get(x->fields, "prompt_logprobs");
    int64_t count = 0;
    MW_TRY(api_get_whole(x->fields, "n_probs", 0, MW_MAX_ALTERNATIVES, &count, error_of(x)));
    if (count)
        x->logprobs = count;
    if (json_is_boolean(of_prompt))
        x->prompt_logprobs = json_is_true(of_prompt) ? 0 : -1;
    else
        MW_TRY(api_get_whole(x->fields, "prompt_logprobs", 0, MW_MAX_ALTERNATIVES,
                             &x->prompt_logprobs, error_of(x)));
    exchange_set(x, "prompt_logprobs", json_boolean(x->prompt_logprobs >= 0));
    return MW_OK;
}

mw_status read_foreign_fields(exchange *x) {
    int64_t samples = 0;
    MW_TRY(refuse_the_unhonoured(x));
    MW_TRY(read_structured_fields(x));
    MW_TRY(read_length(x));
    MW_TRY(read_penalties(x));
    MW_TRY(read_endings(x));
    MW_TRY(read_logprobs(x));
    MW_TRY(api_get_whole(x->fields, "n_cmpl", 1, MAX_SAMPLES, &samples, error_of(x)));
    if (samples)
        exchange_set(x, "n", json_integer(samples));
    /* Both are ways to ask for none. */
    if (json_number_value(api_get(x->fields, "seed")) == -1)
        exchange_set(x, "seed", NULL);
    if (json_number_value(api_get(x->fields, "top_k")) == -1)
        exchange_set(x, "top_k", json_integer(0));
    if (json_number_value(api_get(x->fields, "top_n_sigma")) < 0)
        exchange_set(x, "top_n_sigma", json_integer(0));
    return MW_OK;
}

json_t *llama_defaults(void) {
    json_t *defaults = json_object();
    api_set(defaults, "temperature", json_real(0.8));
    api_set(defaults, "top_k", json_integer(40));
    api_set(defaults, "top_p", json_real(0.95));
    api_set(defaults, "min_p", json_real(0.05));
    api_set(defaults, "repeat_last_n", json_integer(64));
    api_set(defaults, "n_predict", json_integer(-1));
    api_set(defaults, "temperature_last", json_true());
    return defaults;
}
