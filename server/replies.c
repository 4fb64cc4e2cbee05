/* What all protocols share in writing a reply. */
#include "exchange.h"

char *json_text(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(value);
    return text;
}

void exchange_send(exchange *x, json_t *event) {
    char *text = event ? json_text(event) : strdup("[DONE]");
    pthread_mutex_lock(&x->server->lock);
    x->abandoned |= !text || x->events.count > MAX_UNREAD_BYTES;
    if (!x->abandoned)
        x->abandoned = !MW_APPEND(&x->events, "data: ", 6) ||
                       !MW_APPEND(&x->events, text, strlen(text)) ||
                       !MW_APPEND(&x->events, "\n\n", 2);
    pthread_cond_signal(&x->changed);
    pthread_mutex_unlock(&x->server->lock);
    free(text);
}

json_t *exchange_reply(exchange *x) {
    size_t entries = 0;
    for (size_t i = 0; i < x->samples.count; i++) {
        const mw_result *result = mw_job_result(x->samples.at[i].job);
        entries += (result->step_count + result->prompt_step_count) * (size_t)(x->logprobs + 1);
    }
    if (entries <= MAX_LOGPROB_ENTRIES)
        return x->protocol->reply(x);
    mw_describe(&x->error, MW_ERROR_LIMIT, "logprobs would have %zu entries; the limit is %d",
                entries, MAX_LOGPROB_ENTRIES);
    return NULL;
}

json_t *spell_tokens(const mw_vocab *vocab, const mw_token *ids, size_t count) {
    mw_bytes text = {0};
    bool stored = true;
    for (size_t i = 0; i < count && stored; i++) {
        mw_piece piece = mw_vocab_piece(vocab, ids[i]);
        stored = MW_APPEND(&text, piece.bytes, piece.length);
    }
    json_t *string = stored ? api_string(text.at, text.count) : NULL;
    free(text.at);
    return string;
}

mw_text step_text(const sample *s, const mw_step *step) {
    mw_piece piece = mw_vocab_piece(s->owner->server->vocab, step->choice.token);
    if (piece.kind != MW_TOKEN_TEXT)
        return (mw_text){piece.bytes, piece.length};
    return (mw_text){piece.bytes + step->choice.typed, step->length};
}

/* JSON has no -inf, and clients need a number. */
json_t *logprob_number(double logprob) {
    return json_real(fmax(logprob, -9999));
}

static json_t *choice_entry(mw_choice choice, mw_text text) {
    return json_pack("{sisososo}", "id", choice.token, "token", api_string(text.bytes, text.length),
                     "bytes", api_byte_values(text.bytes, text.length), "logprob",
                     logprob_number(choice.logprob));
}

json_t *step_logprobs(const sample *s, const mw_step *steps, size_t count) {
    const mw_vocab *vocab = s->owner->server->vocab;
    json_t *entries = json_array();
    for (const mw_step *step = steps; count--; step++) {
        if (mw_vocab_piece(vocab, step->choice.token).kind != MW_TOKEN_TEXT ||
            (s->limited && step->offset >= s->length))
            continue;
        json_t *entry = choice_entry(step->choice, step_text(s, step)), *top = json_array();
        for (size_t i = 0; i < step->top_count; i++)
            json_array_append_new(top,
                                  choice_entry(step->top[i], api_choice_text(vocab, step->top[i])));
        json_object_set_new(entry, "top_logprobs", top);
        json_array_append_new(entries, entry);
    }
    return entries;
}

void add_search(json_t *object, const sample *s) {
    const mw_result *result = mw_job_result(s->job);
    json_object_set_new(object, "seed", json_integer((json_int_t)result->seed));
    api_add_search(object, result);
    if (s->owner->without_fim)
        api_add_note(object, NO_FIM_NOTE);
}

mw_chunk whole_chunk(const sample *s) {
    const mw_result *result = mw_job_result(s->job);
    return (mw_chunk){result->text, s->length, result->steps, result->step_count};
}
