/* What tokenizer.json and its companions become in a GGUF file. */
#include "import/importing.h"

#include "base/limits.h"
#include "import/schemes.h"

typedef struct {
    mw_importing *import;
    json_t *tokenizer, *options, *generation;
    json_t *ids;   /* by text, to find tokens that are listed twice */
    json_t *ranks; /* of merges, for SentencePiece */
    json_t *owned; /* strings made here */
    const char **texts, **merges;
    int32_t *types;
    float *scores;
    mw_tokens ends, strips_left, strips_right;
    const mw_scheme *scheme;
    mw_bytes chat_template;
} converting;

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

static mw_status add_added(converting *c, const json_t *token, int64_t id) {
    const char *text = mw_config_text(token, "content", NULL);
    MW_TRY(add_token(c, text, id,
                     mw_config_is_set(token, "special") ? MW_TYPE_SPECIAL : MW_TYPE_ADDED));
    if (mw_config_is_set(token, "single_word"))
        return mw_refuse_import(c->import, "single_word token", text);
    MW_ALLOCATED(
        (!mw_config_is_set(token, "lstrip") || MW_PUSH(&c->strips_left, (mw_token)id)) &&
            (!mw_config_is_set(token, "rstrip") || MW_PUSH(&c->strips_right, (mw_token)id)),
        c->import->error);
    return MW_OK;
}

/* transformers also adds the tokens that only tokenizer_config.json lists. */
static mw_status add_configured(converting *c) {
    const char *number;
    json_t *token;
    json_object_foreach (json_object_get(c->options, "added_tokens_decoder"), number, token) {
        long id = strtol(number, NULL, 10);
        if (id >= 0 && (size_t)id < c->import->vocab_size && !c->texts[id])
            MW_TRY(add_added(c, token, id));
    }
    return MW_OK;
}

/* llama.cpp would throw on the first character that it has to spell with a missing byte. */
static mw_status type_bytes(converting *c) {
    for (unsigned byte = 0; byte < 256; byte++) {
        char name[8];
        snprintf(name, sizeof name, "<0x%02X>", byte);
        const json_t *id = json_object_get(c->ids, name);
        if (!id)
            return damaged(c, "byte_fallback, but not all 256 byte tokens");
        c->types[json_integer_value(id)] = MW_TYPE_BYTE;
    }
    return MW_OK;
}

static void set_ids(const converting *c, const char *key, const mw_tokens *ids) {
    if (ids->count)
        gguf_set_arr_data(c->import->gguf, key, GGUF_TYPE_INT32, ids->at, ids->count);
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
        MW_TRY(add_token(c, text, as_id(c, value), MW_TYPE_NORMAL));
    }
    json_array_foreach (added, index, value) {
        MW_TRY(add_added(c, value, as_id(c, json_object_get(value, "id"))));
    }
    MW_TRY(add_configured(c));
    if (!c->scheme->splitter)
        MW_TRY(type_bytes(c));
    set_ids(c, MW_KEY_STRIPS_LEFT, &c->strips_left);
    set_ids(c, MW_KEY_STRIPS_RIGHT, &c->strips_right);
    for (size_t id = 0; id < size; id++)
        if (!c->texts[id])
            MW_TRY(
                add_token(c, own(c, json_sprintf("[PAD%zu]", id)), (int64_t)id, MW_TYPE_PADDING));
    gguf_set_arr_str(c->import->gguf, "tokenizer.ggml.tokens", c->texts, size);
    gguf_set_arr_data(c->import->gguf, "tokenizer.ggml.token_type", GGUF_TYPE_INT32, c->types,
                      size);
    return MW_OK;
}

static mw_status set_scores(converting *c, size_t merges) {
    size_t size = c->import->vocab_size;
    c->scores = calloc(size, sizeof *c->scores);
    MW_ALLOCATED(c->scores, c->import->error);
    for (size_t rank = 0; rank < merges; rank++)
        MW_ALLOCATED(
            json_object_set_new(c->ranks, c->merges[rank], json_integer((json_int_t)rank)) == 0,
            c->import->error);
    for (size_t id = 0; id < size; id++)
        if (c->types[id] == MW_TYPE_NORMAL &&
            !mw_score_by_merges(c->texts[id], c->ranks, &c->scores[id]))
            return mw_refuse_import(c->import, "token that no merge makes,", c->texts[id]);
    gguf_set_arr_data(c->import->gguf, "tokenizer.ggml.scores", GGUF_TYPE_FLOAT32, c->scores, size);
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
    if (!c->scheme->splitter)
        return set_scores(c, json_array_size(merges));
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

/* The names of the tokens that the post-processor puts before a text: their count, and the last. */
static size_t leading_specials(const json_t *processor, const char **name) {
    const json_t *parts = json_object_get(processor, "single"), *special;
    const json_t *steps = json_object_get(processor, "processors");
    size_t count = 0;
    for (; (special = json_object_get(json_array_get(parts, count), "SpecialToken")); count++)
        *name = mw_config_text(special, "id", "");
    for (size_t i = 0; i < json_array_size(steps); i++)
        count += leading_specials(json_array_get(steps, i), name);
    return count;
}

static mw_status set_bos(const converting *c, int64_t eos) {
    const char *name = "";
    size_t leading = leading_specials(json_object_get(c->tokenizer, "post_processor"), &name);
    int64_t bos = leading ? as_id(c, json_object_get(c->ids, name))
                          : special_id(c, "bos_token", "bos_token_id");
    if (leading > 1 || (leading && bos < 0))
        return mw_refuse_import(c->import, "post-processor that starts each text with", name);
    bool adds = bos >= 0 && (leading || mw_config_is_set(c->options, "add_bos_token"));
    gguf_set_val_u32(c->import->gguf, "tokenizer.ggml.bos_token_id",
                     (uint32_t)(bos < 0 ? eos : bos));
    gguf_set_val_bool(c->import->gguf, "tokenizer.ggml.add_bos_token", adds);
    if (bos < 0 || json_is_null(json_object_get(c->options, "bos_token")))
        gguf_set_val_bool(c->import->gguf, MW_KEY_NO_BOS, true);
    return MW_OK;
}

static mw_status add_ends(converting *c, const json_t *config, int64_t eos) {
    const json_t *ends = json_object_get(config, "eos_token_id");
    for (size_t i = 0; i < MW_MAX(json_array_size(ends), 1); i++) {
        int64_t id = as_id(c, json_is_array(ends) ? json_array_get(ends, i) : ends);
        bool known = id < 0 || id == eos;
        for (size_t j = 0; j < c->ends.count; j++)
            known |= c->ends.at[j] == id;
        if (c->ends.count == MW_MAX_END_TOKENS)
            return mw_refuse_import(c->import, "long list", "eos_token_id");
        MW_ALLOCATED(known || MW_PUSH(&c->ends, (mw_token)id), c->import->error);
    }
    return MW_OK;
}

static mw_status set_special_tokens(converting *c) {
    /* llama.cpp has only these for further end tokens, so a key of ours lists them all. */
    static const char *const keys[] = {"tokenizer.ggml.eot_token_id",
                                       "tokenizer.ggml.eom_token_id"};
    int64_t eos = special_id(c, "eos_token", "eos_token_id");
    int64_t pad = special_id(c, "pad_token", "pad_token_id");
    if (eos < 0) /* llama.cpp would take an ordinary token for it */
        return mw_fail(c->import->error, MW_ERROR_UNSUPPORTED,
                       "%s names no end token: set eos_token_id in config.json", c->import->folder);
    gguf_set_val_u32(c->import->gguf, "tokenizer.ggml.eos_token_id", (uint32_t)eos);
    if (pad >= 0)
        gguf_set_val_u32(c->import->gguf, "tokenizer.ggml.padding_token_id", (uint32_t)pad);
    /* transformers reads config.json's only where generation_config.json names none. */
    bool own = json_object_get(c->generation, "eos_token_id");
    MW_TRY(add_ends(c, own ? c->generation : c->import->config, eos));
    for (size_t i = 0; i < MW_MIN(c->ends.count, MW_COUNT(keys)); i++)
        gguf_set_val_u32(c->import->gguf, keys[i], (uint32_t)c->ends.at[i]);
    set_ids(c, MW_KEY_END_TOKENS, &c->ends);
    return set_bos(c, eos);
}

static void set_scheme(const converting *c) {
    struct gguf_context *gguf = c->import->gguf;
    const mw_scheme *scheme = c->scheme;
    gguf_set_val_str(gguf, "tokenizer.ggml.model", scheme->splitter ? "gpt2" : "llama");
    gguf_set_val_str(gguf, "tokenizer.ggml.pre", scheme->splitter ? scheme->splitter : "default");
    if (!scheme->splitter)
        gguf_set_val_bool(gguf, "tokenizer.ggml.add_space_prefix", scheme->adds_space);
    if (scheme->space_scheme)
        gguf_set_val_str(gguf, "tokenizer.ggml.metaspace.prepend_scheme", scheme->space_scheme);
    if (scheme->composes)
        gguf_set_val_bool(gguf, "tokenizer.ggml.normalizer.nfc", true);
}

static mw_status set_chat_template(converting *c) {
    json_t *named, *given = json_object_get(c->options, "chat_template");
    const char *text = json_string_value(given);
    size_t index;
    json_array_foreach (given, index, named) {
        if (!strcmp(mw_config_text(named, "name", ""), "default"))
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
    MW_ALLOCATED(c->ids && c->ranks && c->owned, error);
    MW_TRY(mw_read_json(folder, "tokenizer.json", false, &c->tokenizer, error));
    MW_TRY(mw_read_json(folder, "tokenizer_config.json", false, &c->options, error));
    MW_TRY(mw_read_json(folder, "generation_config.json", false, &c->generation, error));
    c->scheme = mw_find_scheme(c->tokenizer);
    if (!c->scheme)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "cannot import %s: " MW_GET_A_GGUF,
                       c->tokenizer ? "this kind of tokenizer"
                                    : "a tokenizer without tokenizer.json");
    set_scheme(c);
    MW_TRY(set_tokens(c));
    MW_TRY(set_merges(c));
    MW_TRY(set_special_tokens(c));
    return set_chat_template(c);
}

mw_status mw_import_tokenizer(mw_importing *import) {
    converting c = {
        .import = import, .ids = json_object(), .ranks = json_object(), .owned = json_array()};
    mw_status status = convert(&c);
    json_t *documents[] = {c.tokenizer, c.options, c.generation, c.ids, c.ranks, c.owned};
    for (size_t i = 0; i < MW_COUNT(documents); i++)
        json_decref(documents[i]);
    free(c.texts);
    free(c.merges);
    free(c.types);
    free(c.scores);
    free(c.ends.at);
    free(c.strips_left.at);
    free(c.strips_right.at);
    free(c.chat_template.at);
    return status;
}
