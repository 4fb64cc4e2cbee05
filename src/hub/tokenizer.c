/* What tokenizer.json and its companions become in a GGUF file. Only byte-level BPE is known. */
#include "hub/import.h"

#include "base/limits.h"

enum {
    NORMAL = 1,
    SPECIAL = 3,
    ADDED = 4,
    PADDING = 5
};

#define LLAMA3_PATTERN                                                                             \
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}| "                     \
    "?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

typedef struct {
    mw_importing *import;
    json_t *tokenizer, *options, *generation;
    json_t *ids;   /* by text, to find tokens that are listed twice */
    json_t *owned; /* strings made here */
    const char **texts, **merges;
    int32_t *types;
    mw_bytes chat_template;
} converting;

static bool has_text(const json_t *object, const char *key, const char *wanted) {
    const char *text = json_string_value(json_object_get(object, key));
    return text && !strcmp(text, wanted);
}

static bool is_set(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) || json_is_object(value) || json_string_length(value) ||
           json_number_value(value);
}

static bool is_byte_level(const json_t *step, bool splits) {
    return has_text(step, "type", "ByteLevel") && !is_set(step, "add_prefix_space") &&
           json_is_false(json_object_get(step, "use_regex")) != splits;
}

/* llama.cpp's name for the way that text is split before merging; NULL if unknown. */
static const char *splitter_name(const json_t *tokenizer) {
    const json_t *model = json_object_get(tokenizer, "model");
    const json_t *splitter = json_object_get(tokenizer, "pre_tokenizer");
    const json_t *steps = json_object_get(splitter, "pretokenizers");
    const json_t *first = steps ? json_array_get(steps, 0) : splitter,
                 *second = json_array_get(steps, 1);
    bool whole_words = is_set(model, "ignore_merges");
    if (is_set(tokenizer, "normalizer") || !json_is_array(json_object_get(model, "merges")) ||
        is_set(model, "byte_fallback") || is_set(model, "continuing_subword_prefix") ||
        is_set(model, "end_of_word_suffix") || json_array_size(steps) > 2)
        return NULL;
    if (!second)
        return is_byte_level(first, true) && !whole_words ? "gpt-2" : NULL;
    if (has_text(first, "type", "Digits") && is_set(first, "individual_digits"))
        return is_byte_level(second, true) && !whole_words ? "smollm" : NULL;
    bool llama3 = has_text(json_object_get(first, "pattern"), "Regex", LLAMA3_PATTERN);
    return llama3 && is_byte_level(second, false) ? "llama-bpe" : NULL;
}

static mw_status damaged(const converting *c, const char *what) {
    return mw_fail(c->import->error, MW_ERROR_FORMAT, "%s/tokenizer.json has %s", c->import->folder,
                   what);
}

/* -1 unless it is an id in the vocabulary. */
static int64_t as_id(const converting *c, const json_t *value) {
    double id = json_is_number(value) ? json_number_value(value) : -1;
    return id >= 0 && id < (double)c->import->vocab_size && id == floor(id) ? (int64_t)id : -1;
}

static mw_status add_token(converting *c, const char *text, int64_t id, int32_t type) {
    if (!text || !*text || strlen(text) > MW_MAX_PIECE_BYTES)
        return damaged(c, "a token without usable text");
    if (id < 0)
        return damaged(c, "a token id outside config.json's vocab_size");
    const json_t *known = json_object_get(c->ids, text);
    if (known ? json_integer_value(known) != id : c->texts[id] != NULL)
        return damaged(c, "two tokens with one id, or one token with two");
    MW_ALLOCATED(json_object_set_new(c->ids, text, json_integer(id)) == 0, c->import->error);
    c->texts[id] = text;
    c->types[id] = type;
    return MW_OK;
}

/* The text lives as long as the conversion; NULL if memory is short. */
static const char *own(converting *c, json_t *string) {
    return json_array_append_new(c->owned, string) == 0 ? json_string_value(string) : NULL;
}

static mw_status set_tokens(converting *c) {
    const char *text;
    size_t index, size = c->import->vocab_size;
    json_t *value, *vocab = json_object_get(json_object_get(c->tokenizer, "model"), "vocab");
    json_t *added = json_object_get(c->tokenizer, "added_tokens");
    /* Models pad their vocabularies, but not by this much. */
    if (size > MW_MAX_VOCAB || size > 2 * (json_object_size(vocab) + json_array_size(added)) + 1024)
        return damaged(c, "far fewer tokens than config.json's vocab_size");
    c->texts = calloc(size, sizeof *c->texts);
    c->types = calloc(size, sizeof *c->types);
    MW_ALLOCATED(c->texts && c->types, c->import->error);
    json_object_foreach (vocab, text, value) {
        MW_TRY(add_token(c, text, as_id(c, value), NORMAL));
    }
    json_array_foreach (added, index, value) {
        MW_TRY(add_token(c, json_string_value(json_object_get(value, "content")),
                         as_id(c, json_object_get(value, "id")),
                         is_set(value, "special") ? SPECIAL : ADDED));
    }
    for (size_t id = 0; id < size; id++)
        if (!c->texts[id])
            MW_TRY(add_token(c, own(c, json_sprintf("[PAD%zu]", id)), (int64_t)id, PADDING));
    gguf_set_arr_str(c->import->gguf, "tokenizer.ggml.tokens", c->texts, size);
    gguf_set_arr_data(c->import->gguf, "tokenizer.ggml.token_type", GGUF_TYPE_INT32, c->types,
                      size);
    return MW_OK;
}

/* A merge is "a b", or in newer files a pair. */
static mw_status set_merges(converting *c) {
    json_t *merge, *merges = json_object_get(json_object_get(c->tokenizer, "model"), "merges");
    size_t index;
    c->merges = calloc(json_array_size(merges) + 1, sizeof *c->merges);
    MW_ALLOCATED(c->merges, c->import->error);
    json_array_foreach (merges, index, merge) {
        const char *left = json_string_value(json_array_get(merge, 0));
        const char *right = json_string_value(json_array_get(merge, 1));
        c->merges[index] =
            left && right ? own(c, json_sprintf("%s %s", left, right)) : json_string_value(merge);
        if (!c->merges[index] || !strchr(c->merges[index], ' '))
            return damaged(c, "a merge that is not a pair");
    }
    gguf_set_arr_str(c->import->gguf, "tokenizer.ggml.merges", c->merges, json_array_size(merges));
    return MW_OK;
}

/* The id of tokenizer_config.json's `name`, or else config.json's `id_name`; -1 if neither. */
static int64_t special_id(const converting *c, const char *name, const char *id_name) {
    const json_t *token = json_object_get(c->options, name);
    const char *text =
        json_string_value(json_is_object(token) ? json_object_get(token, "content") : token);
    const json_t *id = text ? json_object_get(c->ids, text) : NULL;
    if (!id)
        id = json_object_get(c->import->config, id_name);
    return as_id(c, json_is_array(id) ? json_array_get(id, 0) : id);
}

static bool starts_with_special(const json_t *processor) {
    return json_object_get(json_array_get(json_object_get(processor, "single"), 0), "SpecialToken");
}

static bool adds_bos(const converting *c) {
    json_t *step, *processor = json_object_get(c->tokenizer, "post_processor");
    bool adds = is_set(c->options, "add_bos_token") || starts_with_special(processor);
    size_t index;
    json_array_foreach (json_object_get(processor, "processors"), index, step) {
        adds |= starts_with_special(step);
    }
    return adds;
}

/* GGUF has three keys for end tokens. */
static void set_more_ends(const converting *c, int64_t eos) {
    static const char keys[][32] = {"tokenizer.ggml.eot_token_id", "tokenizer.ggml.eom_token_id"};
    const json_t *ends = json_object_get(c->generation, "eos_token_id");
    for (size_t i = 0, set = 0; i < MW_MAX(json_array_size(ends), 1) && set < MW_COUNT(keys); i++) {
        int64_t id = as_id(c, json_is_array(ends) ? json_array_get(ends, i) : ends);
        if (id >= 0 && id != eos)
            gguf_set_val_u32(c->import->gguf, keys[set++], (uint32_t)id);
    }
}

static mw_status set_special_tokens(const converting *c) {
    int64_t bos = special_id(c, "bos_token", "bos_token_id"),
            eos = special_id(c, "eos_token", "eos_token_id");
    if (eos < 0) /* llama.cpp would take an ordinary token for it */
        return mw_fail(c->import->error, MW_ERROR_UNSUPPORTED,
                       "%s names no end token: set eos_token_id in config.json", c->import->folder);
    gguf_set_val_u32(c->import->gguf, "tokenizer.ggml.bos_token_id",
                     (uint32_t)(bos < 0 ? eos : bos));
    gguf_set_val_u32(c->import->gguf, "tokenizer.ggml.eos_token_id", (uint32_t)eos);
    gguf_set_val_bool(c->import->gguf, "tokenizer.ggml.add_bos_token", bos >= 0 && adds_bos(c));
    set_more_ends(c, eos);
    return MW_OK;
}

static mw_status set_chat_template(converting *c) {
    json_t *named, *given = json_object_get(c->options, "chat_template");
    const char *text = json_string_value(given);
    size_t index;
    json_array_foreach (given, index, named) {
        if (has_text(named, "name", "default"))
            text = json_string_value(json_object_get(named, "template"));
    }
    mw_path path;
    MW_TRY(mw_path_format(&path, c->import->error, "%s/chat_template.jinja", c->import->folder));
    if (mw_file_size(path.text) >= 0) {
        MW_TRY(mw_read_text(path.text, &c->chat_template, c->import->error));
        text = c->chat_template.at;
    }
    if (text)
        gguf_set_val_str(c->import->gguf, "tokenizer.chat_template", text);
    return MW_OK;
}

static mw_status convert(converting *c) {
    const char *folder = c->import->folder;
    mw_error *error = c->import->error;
    MW_ALLOCATED(c->ids && c->owned, error);
    MW_TRY(mw_read_json(folder, "tokenizer.json", false, &c->tokenizer, error));
    MW_TRY(mw_read_json(folder, "tokenizer_config.json", false, &c->options, error));
    MW_TRY(mw_read_json(folder, "generation_config.json", false, &c->generation, error));
    const char *splitter = splitter_name(c->tokenizer);
    if (!splitter)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "cannot import %s: " MW_GET_A_GGUF,
                       c->tokenizer ? "this kind of tokenizer"
                                    : "a tokenizer without tokenizer.json");
    gguf_set_val_str(c->import->gguf, "tokenizer.ggml.model", "gpt2");
    gguf_set_val_str(c->import->gguf, "tokenizer.ggml.pre", splitter);
    MW_TRY(set_tokens(c));
    MW_TRY(set_merges(c));
    MW_TRY(set_special_tokens(c));
    return set_chat_template(c);
}

mw_status mw_import_tokenizer(mw_importing *import) {
    converting c = {.import = import, .ids = json_object(), .owned = json_array()};
    mw_status status = convert(&c);
    json_t *documents[] = {c.tokenizer, c.options, c.generation, c.ids, c.owned};
    for (size_t i = 0; i < MW_COUNT(documents); i++)
        json_decref(documents[i]);
    free(c.texts);
    free(c.merges);
    free(c.types);
    free(c.chat_template.at);
    return status;
}
