#include "replies.h"

bool append_event(mw_bytes *events, const char *text) {
    return text && MW_APPEND(events, "data: ", 6) && MW_APPEND(events, text, strlen(text)) &&
           MW_APPEND(events, "\n\n", 2);
}

void send_event(exchange *x, json_t *event) {
    char *text = event ? mw_dump_json(event) : strdup("[DONE]");
    pthread_mutex_lock(&x->lock);
    if (!x->abandoned)
        x->abandoned = x->events.count > MAX_UNREAD_BYTES || !append_event(&x->events, text);
    pthread_cond_signal(&x->changed);
    pthread_mutex_unlock(&x->lock);
    free(text);
}

bool append_names(const mw_vocab *vocab, const mw_token *ids, size_t count, mw_bytes *text) {
    for (size_t i = 0; i < count; i++) {
        mw_piece piece = mw_vocab_piece(vocab, ids[i]);
        if (!MW_APPEND(text, piece.bytes, piece.length))
            return false;
    }
    return true;
}

json_t *spell_tokens(const mw_vocab *vocab, const mw_token *ids, size_t count) {
    mw_bytes text = {0};
    json_t *string =
        append_names(vocab, ids, count, &text) ? api_string(text.at, text.count) : NULL;
    free(text.at);
    return string;
}

bool is_shown(const sample *s, const mw_step *step) {
    return api_is_shown(result_of(s), step) && !(s->limit && step->offset >= s->length);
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
    json_t *entry = json_object();
    api_set(entry, "id", json_integer(choice.token));
    api_set(entry, "token", api_string(text.bytes, text.length));
    api_set(entry, "bytes", api_byte_values(text.bytes, text.length));
    api_set(entry, "logprob", logprob_number(choice.logprob));
    return entry;
}

json_t *step_logprobs(const sample *s, const mw_step *steps, size_t count) {
    const mw_vocab *vocab = s->owner->server->vocab;
    json_t *entries = json_array();
    for (const mw_step *step = steps; step < steps + count; step++) {
        if (mw_vocab_piece(vocab, step->choice.token).kind != MW_TOKEN_TEXT || !is_shown(s, step))
            continue;
        json_t *entry = choice_entry(step->choice, step_text(s, step)), *top = json_array();
        for (size_t i = 0; i < MW_MIN(step->top_count, (size_t)s->owner->logprobs); i++)
            json_array_append_new(top,
                                  choice_entry(step->top[i], api_choice_text(vocab, step->top[i])));
        api_set(entry, "top_logprobs", top);
        json_array_append_new(entries, mw_pack_json(entry));
    }
    return entries;
}

static void add_by_id(const mw_vocab *vocab, json_t *entries, mw_choice choice) {
    char id[16];
    snprintf(id, sizeof id, "%d", choice.token);
    json_t *entry = json_object();
    api_set(entry, "logprob", logprob_number(choice.logprob));
    api_set(entry, "decoded_token", spell_tokens(vocab, &choice.token, 1));
    api_set(entries, id, entry);
}

/* In vLLM's shape: null for the first token, and then a map by id for each. */
static json_t *prompt_logprobs(const sample *s) {
    const mw_result *result = result_of(s);
    const mw_vocab *vocab = s->owner->server->vocab;
    json_t *list = json_pack("[n]");
    for (size_t at = 0; at < result->prompt_step_count; at++) {
        const mw_step *step = &result->prompt_steps[at];
        json_t *entries = json_object();
        add_by_id(vocab, entries, step->choice);
        for (size_t i = 0; i < MW_MIN(step->top_count, (size_t)s->owner->prompt_logprobs); i++)
            add_by_id(vocab, entries, step->top[i]);
        json_array_append_new(list, mw_pack_json(entries));
    }
    return list;
}

static const char *finish_cause(const sample *s) {
    if (s->limit)
        return s->limit;
    return result_of(s)->finish ? api_finish_cause(result_of(s)->finish) : "shutdown";
}

void add_own_fields(json_t *object, const sample *s) {
    api_set_text(object, "finish_cause", finish_cause(s));
    api_set(object, "seed", api_seed(s->call, result_of(s)));
    if (s->owner->prompt_logprobs >= 0)
        api_set(object, "prompt_logprobs", prompt_logprobs(s));
    api_add_search(object, s->call, result_of(s));
}

mw_chunk whole_chunk(const sample *s) {
    const mw_result *result = result_of(s);
    return (mw_chunk){result->text, s->length, result->steps, result->step_count};
}
