#include "table.h"

#include <stdio.h>

static mw_token longest_match(const table *t, const char *text, size_t length, bool special) {
    mw_token best = MW_NO_TOKEN;
    for (mw_token id = 0; id < (mw_token)t->size; id++) {
        mw_piece piece = t->pieces[id];
        if ((special || piece.kind == MW_TOKEN_TEXT) && piece.length <= length &&
            !memcmp(piece.bytes, text, piece.length) &&
            (best < 0 || piece.length >= t->pieces[best].length))
            best = id;
    }
    return best;
}

static bool tokenize(void *user, const char *given, size_t length, bool special, mw_token *ids,
                     size_t capacity, size_t *count) {
    table *t = user;
    char *text = malloc(length + 1);
    if (!text)
        return false;
    size_t size = 0;
    if (t->adds_space)
        text[size++] = ' ';
    for (size_t i = 0; i < length; i++)
        if (!t->collapses_spaces || !i || given[i] != ' ' || given[i - 1] != ' ')
            text[size++] = given[i];
    t->tokenized += length;
    *count = 0;
    for (size_t at = 0; at < size;) {
        mw_token id = longest_match(t, text + at, size - at, special);
        at += id < 0 ? 1 : t->pieces[id].length;
        if (id >= 0 && (*count)++ < capacity)
            ids[*count - 1] = id;
    }
    free(text);
    return true;
}

static mw_token find(const table *t, const char *name, size_t length) {
    mw_token id = longest_match(t, name, length, true);
    if (id < 0 || t->pieces[id].length != length)
        abort();
    return id;
}

mw_token table_id(const table *t, const char *name) {
    return find(t, name, strlen(name));
}

static bool is_path(const table *t, const char *names, const mw_token *path, size_t length) {
    for (size_t i = length && path[0] == TABLE_BOS; i < length; i++) {
        size_t size = strcspn(names, "|");
        if (size != t->pieces[path[i]].length || memcmp(names, t->pieces[path[i]].bytes, size) != 0)
            return false;
        names += size + (names[size] == '|');
    }
    return !*names;
}

static void scripted_weights(const table *t, const mw_token *path, size_t length, double *weights) {
    const rule *found = t->rules;
    while (found->after && !is_path(t, found->after, path, length))
        found++;
    for (const char *at = found->after ? found->then : "</s>"; *at; at += *at == '|') {
        size_t size = strcspn(at, "|"), name = size;
        while (name > 1 && strchr("0123456789.", at[name - 1]))
            name--;
        bool weighed = name > 1 && name < size && at[name - 1] == '=';
        weights[find(t, at, weighed ? name - 1 : size)] = weighed ? strtod(at + name, NULL) : 1;
        at += size;
    }
}

static void random_weights(const table *t, const mw_token *path, size_t length, double *weights) {
    uint64_t hash = t->seed;
    size_t bytes = 0;
    for (size_t i = 0; i < length; i++) {
        hash = mw_mix(hash, (uint64_t)path[i]);
        bytes += t->pieces[path[i]].kind == MW_TOKEN_TEXT ? t->pieces[path[i]].length : 0;
    }
    size_t count = t->ends_at && bytes >= t->ends_at ? TABLE_EOS + 1 : t->size;
    for (size_t id = TABLE_EOS; id < count; id++)
        weights[id] = exp((double)(mw_mix(hash, id) >> 11) * 0x1p-53 * 4);
}

void table_logprobs(const table *t, const mw_token *path, size_t length, double *logprobs) {
    double weights[TABLE_TOKENS] = {0}, total = 0;
    if (t->rules)
        scripted_weights(t, path, length, weights);
    else
        random_weights(t, path, length, weights);
    for (size_t id = 0; id < t->size; id++)
        total += weights[id];
    for (size_t id = 0; id < t->size; id++)
        logprobs[id] = log(weights[id] / total);
}

static mw_status evaluate(void *user, mw_pass *pass, mw_error *error) {
    table *t = user;
    (void)error;
    t->passes++;
    for (size_t i = 0; i < mw_pass_count(pass); i++, t->rows++) {
        double logits[TABLE_TOKENS];
        table_logprobs(t, mw_pass_query(pass, i)->path, mw_pass_query(pass, i)->length, logits);
        for (size_t id = 0; id < t->size; id++)
            logits[id] += 3; /* so that the core has to normalize */
        mw_pass_answer(pass, i, (mw_row){logits, MW_F64, 1});
    }
    return MW_OK;
}

mw_status table_open(table *t, mw_error *error) {
    if (t->tokens)
        snprintf(t->names, sizeof t->names, "<s>|</s>|%s", t->tokens);
    t->size = 0;
    for (const char *at = t->names; *at; at += *at == '|') {
        uint32_t length = (uint32_t)strcspn(at, "|");
        bool control = length > 2 && *at == '<' && at[length - 1] == '>';
        t->pieces[t->size++] = (mw_piece){at, length,
                                          !control       ? MW_TOKEN_TEXT
                                          : at[1] == '/' ? MW_TOKEN_END
                                                         : MW_TOKEN_CONTROL};
        at += length;
    }
    mw_tokenizer tokenizer = {.size = sizeof tokenizer,
                              .pieces = t->pieces,
                              .piece_count = t->size,
                              .bos = t->no_bos ? MW_NO_TOKEN : TABLE_BOS,
                              .add_bos = t->adds_bos,
                              .tokenize = tokenize,
                              .user = t};
    t->engine.size = sizeof t->engine;
    t->engine.evaluate = t->engine.evaluate ? t->engine.evaluate : evaluate;
    t->engine.user = t;
    MW_TRY(mw_vocab_new(&tokenizer, &t->vocab, error));
    return mw_session_new(t->vocab, &t->engine, &t->session, error);
}

void table_close(table *t) {
    mw_session_free(t->session);
    mw_vocab_free(t->vocab);
}

void table_random_text(uint64_t seed, size_t most, char *text) {
    static const char *const parts[] = {"a", "a", "a", "b", " ", "\xC3\xA9"};
    size_t length = 0;
    while (length < most) {
        const char *part = parts[mw_mix(seed, length) % MW_COUNT(parts)];
        for (; *part && length < most; part++)
            text[length++] = *part;
    }
    text[length] = '\0';
}

void table_randomize(table *t, uint64_t seed) {
    size_t at = (size_t)snprintf(t->names, sizeof t->names, "<s>|</s>|a|b| |\xC3|\xA9|%s",
                                 seed % 2 ? "a" : "aaa");
    for (uint64_t i = 0; i < 6; i++) {
        char text[8];
        uint64_t random = mw_mix(seed, i);
        table_random_text(random, 3 + random % (i ? 2 : 5), text);
        at += (size_t)snprintf(t->names + at, sizeof t->names - at, "|%s", text + 1);
    }
    t->seed = seed;
}

mw_settings *settings_from(const char *text) {
    mw_settings *settings = mw_settings_new();
    char name[32], value[64];
    for (int used; settings && sscanf(text, " %31[^=]=%63s%n", name, value, &used) == 2;
         text += used) {
        mw_status status = MW_OK;
        for (char *space = value; (space = strchr(space, '~'));)
            *space = ' ';
        if (!strcmp(name, "seed"))
            mw_settings_set_seed(settings, strtoull(value, NULL, 10));
        else if (!strcmp(name, "stop"))
            status = mw_settings_add_stop(settings, value, strlen(value), NULL);
        else if (!strcmp(name, "ban"))
            status = mw_settings_add_ban(settings, value, strlen(value), NULL);
        else if (!strcmp(name, "choices"))
            status = mw_settings_add_choice(settings, value, strlen(value), NULL);
        else if (mw_is_listed("regex grammar json_schema", name))
            status = mw_settings_set_rule(settings, name, value, strlen(value), NULL);
        else if (!strcmp(name, "phrase"))
            status =
                mw_settings_add_phrase_bias(settings, value, strcspn(value, ":"),
                                            strtod(value + strcspn(value, ":") + 1, NULL), NULL);
        else
            status = mw_settings_set(settings, name, strtod(value, NULL), NULL);
        if (status != MW_OK) {
            mw_settings_free(settings);
            return NULL;
        }
    }
    return settings;
}
