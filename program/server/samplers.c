/* llama-server's list of sampler stages, in terms of the two orders that we have. */
#include "foreign.h"

#include <ctype.h>

typedef enum {
    PENALTIES,
    DRY,
    TOP_N_SIGMA,
    TOP_K,
    TYPICAL,
    TOP_P,
    MIN_P,
    XTC,
    INFILL,
    TEMPERATURE,
    STAGE_COUNT,
    /* A stage that its own fields have already shown to be off. */
    IDLE = STAGE_COUNT
} stage;

static const struct {
    const char *names; /* in lower case, without hyphens and underscores */
    char letter;
    const char *fields[3];
    double neutral[3];
} STAGES[] = {
    {"penalties", 'e', {"repetition_penalty", "presence_penalty", "frequency_penalty"}, {1, 0, 0}},
    {"dry", 'd', {"dry_multiplier"}, {0}},
    {"topnsigma", 's', {"top_n_sigma"}, {0}},
    {"topk", 'k', {"top_k"}, {0}},
    {"typp typicalp typical typ", 'y', {"typical_p"}, {1}},
    {"topp nucleus", 'p', {"top_p"}, {1}},
    {"minp", 'm', {"min_p"}, {0}},
    {"xtc", 'x', {"xtc_probability"}, {0}},
    {"infill", 'i', {"infill"}, {0}},
    {"temperature temp", 't', {"temperature"}, {1}}};

/* With temperature_last, and without. Top-k keeps the same tokens at any temperature. */
static const stage LAST[] = {PENALTIES, DRY, TOP_N_SIGMA, TOP_K,       TYPICAL, TOP_P,
                             MIN_P,     XTC, INFILL,      TEMPERATURE, IDLE};
static const stage FIRST[] = {PENALTIES, DRY,   TOP_N_SIGMA, TOP_K, TEMPERATURE, TOP_K,
                              TOP_P,     MIN_P, TYPICAL,     XTC,   IDLE};

bool engine_takes(const exchange *x, const char *name, double value) {
    mw_settings settings;
    mw_settings_init(&settings);
    settings.temperature = 1;
    return mw_settings_set(&settings, name, value, NULL) == MW_OK &&
           mw_model_accepts(x->server->model, &settings);
}

static bool does_something(const exchange *x, stage s) {
    for (size_t i = 0; i < 3 && STAGES[s].fields[i]; i++) {
        const json_t *value = api_get(x->fields, STAGES[s].fields[i]);
        if (value && json_number_value(value) != STAGES[s].neutral[i])
            return true;
    }
    return s == INFILL;
}

static void turn_off(exchange *x, stage s) {
    for (size_t i = 0; i < 3 && STAGES[s].fields[i]; i++)
        exchange_set(x, STAGES[s].fields[i], json_real(STAGES[s].neutral[i]));
}

static stage stage_lettered(char letter) {
    stage s = PENALTIES;
    while (s < STAGE_COUNT && STAGES[s].letter != letter)
        s++;
    return s;
}

static stage stage_named(exchange *x, const char *name) {
    char plain[32] = "";
    for (size_t i = 0, length = 0; name[i] && length + 1 < sizeof plain; i++)
        if (name[i] != '_' && name[i] != '-')
            plain[length++] = (char)tolower((unsigned char)name[i]);
    stage s = PENALTIES;
    while (s < STAGE_COUNT && !mw_is_listed(STAGES[s].names, plain))
        s++;
    if (s == IDLE && strcmp(plain, "adaptivep") != 0)
        api_add_note(&x->notes, "samplers: the unknown stage '%.40s' was ignored", name);
    return s;
}

static bool follows(const stage *active, size_t count, const stage *order) {
    for (size_t i = 0; i < count; i++, order++) {
        while (*order != IDLE && *order != active[i])
            order++;
        if (*order == IDLE)
            return false;
    }
    return true;
}

static mw_status choose_order(exchange *x, const stage *active, size_t count) {
    bool last = follows(active, count, LAST);
    if (!last && !follows(active, count, FIRST))
        return api_wrong_type("samplers",
                              "in the order penalties, dry, top_n_sigma, top_k, typ_p, top_p, "
                              "min_p, xtc, infill, temperature; or penalties, dry, top_n_sigma, "
                              "temperature, top_k, top_p, min_p, typ_p, xtc",
                              error_of(x));
    exchange_set(x, "temperature_last", json_boolean(last));
    return MW_OK;
}

mw_status read_samplers(exchange *x) {
    enum {
        MOST = 32
    };
    const json_t *samplers = api_get(x->fields, "samplers");
    const char *letters = json_string_value(samplers);
    size_t length = letters ? strlen(letters) : json_array_size(samplers), count = 0;
    if (!samplers)
        return MW_OK;
    if ((!letters && !json_is_array(samplers)) || length > MOST)
        return api_wrong_type("samplers", "a short array of names", error_of(x));
    const json_t *temperature = api_get(x->fields, "temperature");
    bool greedy = temperature && json_number_value(temperature) == 0;
    bool listed[STAGE_COUNT + 1] = {[TEMPERATURE] = greedy};
    stage active[MOST];
    for (size_t i = 0; i < length; i++) {
        const char *name = json_string_value(json_array_get(samplers, i));
        if (!letters && !name)
            return api_wrong_type("samplers", "a short array of names", error_of(x));
        stage s = letters ? stage_lettered(letters[i]) : stage_named(x, name);
        if (s == INFILL && !engine_takes(x, "infill", 1)) {
            api_add_note(&x->notes, "samplers: infill was left out, as vLLM cannot honour it");
            continue;
        }
        listed[s] = true;
        if (s != IDLE && does_something(x, s) && !(greedy && s == TEMPERATURE))
            active[count++] = s;
    }
    for (stage s = PENALTIES; s < STAGE_COUNT; s++)
        if (!listed[s])
            turn_off(x, s);
    exchange_set(x, "infill", json_boolean(listed[INFILL]));
    return choose_order(x, active, count);
}
