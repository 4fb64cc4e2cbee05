/* Routes that need no pass of the model. */
#include "protocols.h"

#include <stdio.h>

#include "foreign.h"
#include "replies.h"
#include "text/utf8.h"
#include "text/vocab.h"

static mw_status read_nothing_more(exchange *x) {
    (void)x;
    return MW_OK;
}

static json_t *token_json(const mw_vocab *vocab, mw_token id, bool with_piece) {
    mw_piece piece = mw_vocab_piece(vocab, id);
    bool text = mw_utf8_valid(piece.bytes, piece.length) == piece.length;
    if (!with_piece)
        return json_integer(id);
    json_t *spelled =
        text ? api_string(piece.bytes, piece.length) : api_byte_values(piece.bytes, piece.length);
    return json_pack("{siso}", "id", id, "piece", spelled);
}

/* `prompt` and `add_special_tokens` are vLLM's names, which lm-evaluation-harness sends. */
static json_t *tokenize(exchange *x) {
    const mw_vocab *vocab = x->server->vocab;
    mw_text text = {0};
    bool bos = false, special = true, pieces = false;
    mw_token *ids;
    size_t count;
    if (api_get_text(x->fields, api_get(x->fields, "content") ? "content" : "prompt", &text,
                     error_of(x)) ||
        api_get_bool(x->fields, "add_special", &bos, error_of(x)) ||
        api_get_bool(x->fields, "add_special_tokens", &bos, error_of(x)) ||
        api_get_bool(x->fields, "parse_special", &special, error_of(x)) ||
        api_get_bool(x->fields, "with_pieces", &pieces, error_of(x)) ||
        mw_tokenize(vocab, text.bytes, text.length, special ? MW_PARSE_SPECIAL : 0, &ids, &count,
                    error_of(x)))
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
    if (api_read_ids(api_get(x->fields, "tokens"), "tokens", &ids, error_of(x)) == MW_OK &&
        mw_check_ids(ids.at, ids.count, mw_vocab_size(vocab), "tokens", error_of(x)) == MW_OK) {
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
    json_t *defaults = json_object();
    api_set(defaults, "params", llama_defaults());
    api_set_count(defaults, "n_ctx", s->context);
    api_set(reply, "default_generation_settings", defaults);
    api_set_count(reply, "total_slots", (uint64_t)s->options.queue);
    api_set_text(reply, "model_path", mw_model_path(s->model));
    api_set_text(reply, "model_alias", mw_model_name(s->model));
    api_set_text(reply, "build_info", "midword " MW_VERSION);
    api_set_text(reply, "kernels", mw_model_kernels(s->model));
    api_set(reply, "fill_in_the_middle", json_boolean(mw_model_has_fim(s->model)));
    return reply;
}

static json_t *health(exchange *x) {
    (void)x;
    return json_pack("{ss}", "status", "ok");
}

const protocol TOKENIZE = {.read = read_nothing_more, .reply = tokenize};
const protocol DETOKENIZE = {.read = read_nothing_more, .reply = detokenize};
const protocol TOKENIZER_INFO = {.reply = tokenizer_info};
const protocol PROPS = {.reply = props};
const protocol HEALTH = {.reply = health};

char *metrics_text(server *s) {
    mw_scheduler_metrics m = mw_scheduler_read_metrics(&s->scheduler);
    const struct {
        const char *name, *help;
        double value;
    } all[] = {
        {"llamacpp:prompt_tokens_total", "Tokens computed before first bytes", m.prompt_tokens},
        {"llamacpp:prompt_seconds_total", "Time before first bytes", m.prompt_seconds},
        {"llamacpp:tokens_predicted_total", "Tokens generated", m.predicted_tokens},
        {"llamacpp:tokens_predicted_seconds_total", "Time after first bytes", m.predicted_seconds},
        {"llamacpp:n_decode_total", "Passes of the model", m.passes},
        {"llamacpp:requests_processing", "Samples in the session", m.processing},
        {"llamacpp:requests_deferred", "Samples waiting for the scheduler", m.deferred},
        {"midword:pass_seconds_total", "Time in passes", m.pass_seconds},
        {"midword:requests_total", "Requests that reached the model", m.requests},
        {"midword:requests_abandoned_total", "Requests whose client left", m.abandoned},
        {"midword:idle_passes_total", "Passes between requests", m.idle_passes},
        {"midword:idle_rows_total", "Rows that they gave", m.idle_rows},
        {"midword:idle_tokens_total", "Tokens that they computed", m.idle_tokens},
        {"midword:idle_seconds_total", "Time in idle work", m.idle_seconds},
        {"midword:idle_rows_used_total", "Its rows that a request then read", m.idle_rows_used},
        {"midword:idle_helped_total", "Samples that read any of them", m.idle_helped},
        {"midword:awake", "0 when there is no request and no idle work", m.awake}};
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
