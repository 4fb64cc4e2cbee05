/* What a set of settings holds. */
#ifndef MW_SETTINGS_VALUES_H
#define MW_SETTINGS_VALUES_H

#include "schema/schema.h"
#include "text/matcher.h"

typedef struct {
    uint32_t start, count; /* in `bias_ids` */
    double value;
} mw_bias;

/* Values of `fim_placement`. */
enum {
    MW_FIM_AS_SERVED = 1, /* by llama-server */
    MW_FIM_OFF = 2
};

/* How a model writes the JSON that a schema holds, as in the arguments of a tool call. */
typedef enum {
    MW_WHOLE_JSON,
    MW_JSON_VALUE,  /* one value of an object */
    MW_BARE_STRING, /* the rest of one string, without escapes, then the quote, and then anything */
    MW_BARE_KEYS    /* all of it, with bare keys and with bare strings between two quotes */
} mw_notation;

typedef struct {
    mw_notation notation;
    mw_bytes before; /* the JSON so far */
    mw_bytes quote;  /* such as </parameter> */
} mw_json_part;

/* Counts and switches are doubles too, so that one table can set and check them all. */
struct mw_settings {
#define NUMBER(name, ...) double name;
#define OTHER(...)
#include "settings/table.inc"
#undef NUMBER
#undef OTHER

    uint64_t set; /* a bit for each number, for questions whose defaults are their own */
    uint64_t seed;
    bool seeded;
    mw_strings stops, bans, choices, phrases, dry_breakers;
    MW_ARRAY(double) phrase_biases;
    mw_bytes regex, json_schema, grammar; /* `at` is NULL unless it is given */
    mw_json_part json_part; /* which of the schema's JSON the text is; only a chat sets it */
    mw_bytes cache_salt;
    mw_schema *schema; /* only in a plan, once `json_schema` has been made the `grammar` */
    mw_recognizer recognizer;
    MW_ARRAY(mw_bias) biases;
    mw_tokens bias_ids, end_tokens;
    mw_hook hook;
    void *hook_user;
    mw_noise noise;
    void *noise_user;
};

#endif
