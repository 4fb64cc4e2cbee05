/* llama-server's sampling fields, in our own terms. */
#include "exchange.h"

static const char NEUTRAL[] =
    "{\"grammar\":[\"\"], \"json_schema\":[], \"dynatemp_range\":[0], \"top_n_sigma\":[-1,0],"
    "\"min_keep\":[0,1], \"dry_multiplier\":[0], \"xtc_probability\":[0], \"mirostat\":[0],"
    "\"post_sampling_probs\":[false], \"image_data\":[[]], \"tools\":[[]]}";

/* In the order in which we can apply them; temperature may also come before all. */
static const struct {
    const char *name, *fields[3];
    double neutral[3];
} STAGES[] = {
    {"penalties", {"repetition_penalty", "presence_penalty", "frequency_penalty"}, {1, 0, 0}},
    {"top_k", {"top_k"}, {0}},
    {"typ_p", {"typical_p"}, {1}},
    {"top_p", {"top_p"}, {1}},
    {"min_p", {"min_p"}, {0}},
    {"infill", {"infill"}, {0}},
    {"temperature", {"temperature"}, {1}}};
enum {
    PENALTIES,
    TOP_K,
    INFILL = 5,
    TEMPERATURE,
    STAGE_COUNT
};

json_t *llama_defaults(void) {
    return json_pack("{sfsisfsfsisisb}", "temperature", 0.8, "top_k", 40, "top_p", 0.95, "min_p",
                     0.05, "repeat_last_n", 64, "n_predict", -1, "temperature_last", true);
}

static bool does_something(const exchange *x, size_t stage) {
    for (size_t i = 0; i < 3 && STAGES[stage].fields[i]; i++) {
        const json_t *value = api_get(x->fields, STAGES[stage].fields[i]);
        if (value && json_number_value(value) != STAGES[stage].neutral[i])
            return true;
    }
    return stage == INFILL;
}

static void turn_off(exchange *x, size_t stage) {
    for (size_t i = 0; i < 3 && STAGES[stage].fields[i]; i++)
        exchange_set(x, STAGES[stage].fields[i], json_real(STAGES[stage].neutral[i]));
}

/* STAGE_COUNT for a stage that its own fields have already shown to be off. */
static size_t find_stage(const char *name) {
    size_t stage = 0;
    while (stage < STAGE_COUNT &&
           strcmp(STAGES[stage].name, strcmp(name, "typical_p") ? name : "typ_p") != 0)
        stage++;
    return stage;
}

static mw_status read_samplers(exchange *x, const json_t *samplers) {
    bool listed[STAGE_COUNT + 1] = {false};
    size_t reached = 0;
    for (size_t i = 0; i < json_array_size(samplers); i++) {
        const char *name = json_string_value(json_array_get(samplers, i));
        if (!name)
            return api_wrong_type("samplers", "an array of names", &x->error);
        size_t stage = find_stage(name);
        listed[stage] = true;
        if (stage == STAGE_COUNT || !does_something(x, stage))
            continue;
        if (stage < reached)
            return api_wrong_type("samplers",
                                  "in the order penalties, top_k, typ_p, top_p, min_p, infill, "
                                  "with temperature first or last",
                                  &x->error);
        if (stage == TEMPERATURE && reached <= TOP_K)
            exchange_set(x, "temperature_last", json_false());
        else
            reached = stage;
    }
    listed[TEMPERATURE] |= json_number_value(api_get(x->fields, "temperature")) == 0;
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        if (!listed[stage])
            turn_off(x, stage);
    exchange_set(x, "infill", json_boolean(listed[INFILL]));
    return MW_OK;
}

static void clamp(exchange *x, const char *name, double low, double high) {
    const json_t *value = api_get(x->fields, name);
    if (json_is_number(value))
        exchange_set(x, name, json_real(fmin(fmax(json_number_value(value), low), high)));
}

static mw_status read_counts(exchange *x) {
    int64_t predict = -1, window = 0, samples = 0;
    MW_TRY(api_get_whole(x->fields, "n_predict", INT32_MIN, INT32_MAX, &predict, &x->error));
    MW_TRY(api_get_whole(x->fields, "repeat_last_n", 0, INT32_MAX, &window, &x->error));
    MW_TRY(api_get_whole(x->body, "n_cmpl", 1, MAX_SAMPLES, &samples, &x->error));
    /* A warm-up asks for no token, and llama-server gives it one, which reads the prompt. */
    (predict < 0 ? exchange_default : exchange_set)(
        x, "max_tokens", json_integer(predict < 0 ? INT32_MAX : MW_MAX(predict, 1)));
    exchange_default(x, "penalty_window", json_integer(window));
    if (!window)
        turn_off(x, PENALTIES);
    if (samples)
        exchange_set(x, "n", json_integer(samples));
    MW_TRY(api_get_whole(x->body, "n_probs", 0, 100, &x->logprobs, &x->error));
    x->logprobs = x->logprobs ? x->logprobs : -1;
    exchange_set(x, "logprobs", json_integer(x->logprobs));
    return MW_OK;
}

static mw_status refuse_adapters(exchange *x) {
    const json_t *adapters = api_get(x->body, "lora");
    for (size_t i = 0; i < json_array_size(adapters); i++)
        if (json_number_value(api_get(json_array_get(adapters, i), "scale")) != 0)
            return mw_fail(&x->error, MW_ERROR_UNSUPPORTED, "lora is not supported by this server");
    return MW_OK;
}

mw_status llama_read_sampling(exchange *x) {
    MW_TRY(exchange_refuse(x, NEUTRAL));
    MW_TRY(refuse_adapters(x));
    const char *name;
    json_t *value, *defaults = llama_defaults();
    /* vLLM cannot apply top-p before temperature, so there it is not among the defaults. */
    if (api_get(x->server->options.fields, "url"))
        json_object_del(defaults, "top_p");
    json_object_foreach (defaults, name, value) {
        exchange_default(x, name, json_incref(value));
    }
    json_decref(defaults);
    exchange_default(x, "repetition_penalty", json_incref(api_get(x->body, "repeat_penalty")));
    clamp(x, "temperature", 0, INFINITY);
    clamp(x, "top_k", 0, INFINITY);
    clamp(x, "top_p", 0, 1);
    double seed = json_number_value(api_get(x->body, "seed"));
    if (seed == -1 || seed == UINT32_MAX)
        exchange_set(x, "seed", NULL);
    if (json_is_true(api_get(x->body, "ignore_eos"))) /* there it bans the end tokens */
        exchange_set(x, "min_tokens", json_integer(INT32_MAX));
    MW_TRY(read_counts(x));
    const json_t *samplers = api_get(x->body, "samplers");
    if (samplers && !json_is_array(samplers))
        return api_wrong_type("samplers", "an array of names", &x->error);
    return samplers ? read_samplers(x, samplers) : MW_OK;
}
