/* Routes that need no pass of the model. */
#include "exchange.h"

#include <stdio.h>

#include "text/utf8.h"
#include "text/vocab.h"

static mw_status read_nothing_more(exchange *x) {
    (void)x;
    return MW_OK;
}

static json_t *token_json(const mw_vocab *vocab, mw_token id, bool with_piece) {
    mw_piece piece = mw_vocab_piece(vocab, id);
    bool text = mw_utf8_valid(piece.bytes, piece.length) == piece.length;
    return with_piece ? json_pack("{siso}", "id", id, "piece",
                                  (text ? api_string : api_byte_values)(piece.bytes, piece.length))
                      : json_integer(id);
}

/* `prompt` and `add_special_tokens` are vLLM's names, which lm-evaluation-harness sends. */
static json_t *tokenize(exchange *x) {
    const mw_vocab *vocab = x->server->vocab;
    mw_text text = {0};
    bool bos = false, special = true, pieces = false;
    mw_token *ids;
    size_t count;
    if (api_get_text(x->body, api_get(x->body, "content") ? "content" : "prompt", &text,
                     &x->error) ||
        api_get_bool(x->body, "add_special", &bos, &x->error) ||
        api_get_bool(x->body, "add_special_tokens", &bos, &x->error) ||
        api_get_bool(x->body, "parse_special", &special, &x->error) ||
        api_get_bool(x->body, "with_pieces", &pieces, &x->error) ||
        mw_tokenize(vocab, text.bytes, text.length, special ? MW_PARSE_SPECIAL : 0, &ids, &count,
                    &x->error))
        return NULL;
    json_t *tokens = json_array();
    if (bos && mw_vocab_adds_bos(vocab))
        json_array_append_new(tokens, token_json(vocab, mw_vocab_bos(vocab), pieces));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(tokens, token_json(vocab, ids[i], pieces));
    mw_free(ids);
    return json_pack("{so}", "tokens", tokens);
}

static json_t *detokenize(exchange *x) {
    const mw_vocab *vocab = x->server->vocab;
    mw_tokens ids = {0};
    json_t *reply = NULL;
    if (api_read_ids(api_get(x->body, "tokens"), "tokens", &ids, &x->error) == MW_OK &&
        mw_check_ids(ids.at, ids.count, mw_vocab_size(vocab), "tokens", &x->error) == MW_OK) {
        json_t *text = spell_tokens(vocab, ids.at, ids.count);
        reply = json_pack("{sOso}", "content", text, "prompt", text);
    }
    free(ids.at);
    return reply;
}

static json_t *text_or_empty(const char *text) {
    return api_string(text, text ? strlen(text) : 0);
}

static json_t *tokenizer_info(exchange *x) {
    const server *s = x->server;
    mw_token bos = mw_vocab_bos(s->vocab), eos = mw_model_eos(s->model);
    return json_pack("{sososo}", "bos_token", spell_tokens(s->vocab, &bos, 1), "eos_token",
                     spell_tokens(s->vocab, &eos, 1), "chat_template",
                     text_or_empty(mw_model_chat_template(s->model)));
}

static json_t *props(exchange *x) {
    const server *s = x->server;
    json_t *reply = tokenizer_info(x);
    json_object_update_new(
        reply,
        json_pack("{s{sosI}sIsososssb}", "default_generation_settings", "params", llama_defaults(),
                  "n_ctx", (json_int_t)s->context, "total_slots", (json_int_t)s->options.queue,
                  "model_path", text_or_empty(mw_model_path(s->model)), "model_alias",
                  text_or_empty(mw_model_name(s->model)), "build_info", "midword " MW_VERSION,
                  "fill_in_the_middle", mw_model_has_fim(s->model)));
    return reply;
}

static json_t *health(exchange *x) {
    (void)x;
    return json_pack("{ss}", "status", "ok");
}

const protocol TOKENIZE = {read_nothing_more, .reply = tokenize};
const protocol DETOKENIZE = {read_nothing_more, .reply = detokenize};
const protocol TOKENIZER_INFO = {.reply = tokenizer_info};
const protocol PROPS = {.reply = props};
const protocol HEALTH = {.reply = health};

char *metrics_text(server *s) {
    pthread_mutex_lock(&s->lock);
    metrics m = s->metrics;
    pthread_mutex_unlock(&s->lock);
    const struct {
        const char *name, *help;
        double value;
    } all[] = {
        {"llamacpp:prompt_tokens_total", "Tokens computed before first bytes", m.prompt_tokens},
        {"llamacpp:prompt_seconds_total", "Time before first bytes", m.prompt_seconds},
        {"llamacpp:tokens_predicted_total", "Tokens generated", m.predicted_tokens},
        {"llamacpp:tokens_predicted_seconds_total", "Time after first bytes", m.predicted_seconds},
        {"llamacpp:n_decode_total", "Steps of the driver", m.passes},
        {"llamacpp:requests_processing", "Samples in the session", m.processing},
        {"llamacpp:requests_deferred", "Samples waiting for the driver", m.deferred},
        {"midword:requests_total", "Requests that reached the model", m.requests},
        {"midword:requests_abandoned_total", "Requests whose client left", m.abandoned}};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; out && i < MW_COUNT(all); i++)
        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n%s %.15g\n", all[i].name, all[i].help,
                all[i].name, strstr(all[i].name, "_total") ? "counter" : "gauge", all[i].name,
                all[i].value);
    if (out)
        fclose(out);
    return text;
}
