/* Checks at start-up what would otherwise be assumed of the server. */
#include "engine/vllm/parts.h"

#include "text/encode.h"

typedef struct {
    mw_vllm *vllm;
    mw_bytes text;
    mw_tokens ids;
    mw_tokens admitted; /* by a regex for `prefix`; the last is no mere prefix of it */
    mw_piece prefix;
    mw_call *calls[6];
    mw_error *error;
} probing;

enum {
    TOKENIZE,
    PLAIN,
    BIASED,
    COOLED,
    REGEX,
    WHOLE
};

static bool is_plain_word(mw_piece piece) {
    for (size_t i = 0; i < piece.length; i++)
        if (piece.bytes[i] < 'a' || piece.bytes[i] > 'z')
            return false;
    return piece.kind == MW_TOKEN_TEXT && piece.length;
}

/* Words from all over the vocabulary, so that one that differs anywhere is likely to show. */
static mw_status write_text(probing *p) {
    static const char start[] = "The 12345 cafés, 你好:\n    if (x_y != 0) return;\n";
    const mw_vocab *vocab = p->vllm->vocab;
    MW_ALLOCATED(MW_APPEND(&p->text, start, sizeof start - 1), p->error);
    for (size_t id = 0; id < vocab->size; id++)
        if (is_plain_word(vocab->pieces[id])) {
            MW_ALLOCATED(MW_APPEND(&p->text, vocab->pieces[id].bytes, vocab->pieces[id].length) &&
                             MW_PUSH(&p->text, ','),
                         p->error);
            id += vocab->size / 64;
        }
    return mw_encode(vocab, p->text.at, p->text.count, 0, &p->ids, p->error);
}

static mw_status check_vocabulary(probing *p) {
    MW_TRY(write_text(p));
    json_t *reply, *request = json_pack("{ssss%sb}", "model", p->vllm->name, "prompt", p->text.at,
                                        p->text.count, "add_special_tokens", false);
    p->calls[TOKENIZE] = request ? mw_link_call(&p->vllm->link, "/tokenize", request) : NULL;
    MW_TRY(mw_call_result(p->calls[TOKENIZE], &reply, p->error));
    json_t *ours = mw_vllm_ids(p->ids.at, p->ids.count);
    bool same = p->ids.count && json_equal(ours, json_object_get(reply, "tokens"));
    json_decref(ours);
    json_decref(reply);
    if (!same)
        return mw_fail(p->error, MW_ERROR_FORMAT,
                       "the vocabulary does not tokenize as the served model does; name the right "
                       "one with --vocab FILE.gguf");
    return MW_OK;
}

/* A prefix that admits few enough tokens to name them all. */
static mw_status choose_prefix(probing *p) {
    const mw_vocab *vocab = p->vllm->vocab;
    for (size_t id = 0; id < vocab->size; id++) {
        mw_range range;
        p->prefix = vocab->pieces[id];
        p->admitted.count = 0;
        if (!is_plain_word(p->prefix))
            continue;
        MW_ALLOCATED(
            mw_tokens_along(vocab, p->prefix.bytes, p->prefix.length, &p->admitted, &range),
            p->error);
        range.begin = mw_range_exact_end(vocab, range, p->prefix.length);
        size_t count = range.end - range.begin;
        if (count >= 2 && p->admitted.count + count <= MW_VLLM_NAMED) {
            MW_ALLOCATED(MW_APPEND(&p->admitted, vocab->sorted + range.begin, count), p->error);
            return MW_OK;
        }
    }
    return mw_fail(p->error, MW_ERROR_UNSUPPORTED,
                   "the vocabulary has no words to probe vLLM with");
}

/* One at a time, as each depends on the last, and a whole row is lost in a batch with named ids. */
static void send_probe(probing *p, int kind) {
    json_t *request = mw_vllm_request(p->vllm, p->ids.at, 1);
    if (kind == WHOLE)
        json_object_set_new(request, "logprobs", json_integer(-1));
    else
        json_object_set_new(request, "logprob_token_ids",
                            mw_vllm_ids(p->admitted.at, p->admitted.count));
    if (kind == PLAIN || kind == COOLED)
        json_object_set_new(request, "temperature", json_real(kind == COOLED ? 0.25 : 0));
    if (kind == BIASED || (kind == REGEX && p->vllm->biases))
        mw_vllm_add_bias(request, p->admitted.at[0], -100);
    if (kind == REGEX)
        mw_vllm_add_regex(request, p->prefix.bytes, p->prefix.length);
    p->calls[kind] = mw_vllm_send(p->vllm, request);
}

/* A refusal is an answer: `total` is then NAN, as it is if an id is missing. */
static mw_status read_probe(probing *p, int kind, float *row, double *total, mw_token *drawn) {
    send_probe(p, kind);
    mw_vllm_fill(p->vllm, row, NAN);
    *drawn = 0;
    mw_status status = mw_vllm_read(p->vllm, p->calls[kind], row, drawn, p->error);
    *total = 0;
    for (size_t i = 0; i < p->admitted.count; i++)
        *total += expf(row[p->admitted.at[i]]);
    return status == MW_ERROR_UNSUPPORTED ? MW_OK : status;
}

static mw_status find_routes(probing *p) {
    mw_vllm *vllm = p->vllm;
    float *plain = vllm->row, *other = vllm->reply_row;
    mw_token drawn, first = p->admitted.at[0], last = p->admitted.at[p->admitted.count - 1];
    double mass, total;
    MW_TRY(read_probe(p, PLAIN, plain, &mass, &drawn));
    /* A server that reports logits would not keep its best token within these bounds. */
    vllm->names =
        mass <= 1.001 && plain[drawn] <= 0 && plain[drawn] >= -log((double)vllm->vocab->size);
    MW_TRY(read_probe(p, BIASED, other, &total, &drawn));
    vllm->biases = p->calls[BIASED]->error.status == MW_OK;
    vllm->processed = !vllm->names || other[first] < plain[first] - 50;
    mass -= vllm->processed ? expf(plain[first]) : 0;
    if (!vllm->biases) {
        MW_TRY(read_probe(p, COOLED, other, &total, &drawn));
        vllm->processed |= fabsf(other[last] - plain[last]) > 1;
    }
    MW_TRY(read_probe(p, REGEX, other, &total, &drawn));
    /* Half-precision models give slightly different numbers in each batch. */
    vllm->regex = vllm->names && fabs(total - 1) < 1e-3 && (drawn != first || !vllm->biases) &&
                  fabs(plain[last] - other[last] - log(mass)) < 0.5;
    MW_TRY(read_probe(p, WHOLE, other, &total, &drawn));
    vllm->rows = !isnan(total);
    if (!vllm->names && !vllm->rows)
        return mw_fail(
            p->error, MW_ERROR_UNSUPPORTED,
            "this vLLM gives neither log-probabilities of named ids nor whole rows; " MW_VLLM_LEAST
            ", or an older one that gives whole rows when started with "
            "--max-logprobs -1");
    return MW_OK;
}

static mw_status probe(probing *p) {
    MW_TRY(check_vocabulary(p));
    MW_TRY(choose_prefix(p));
    return find_routes(p);
}

mw_status mw_vllm_probe(mw_vllm *vllm, mw_error *error) {
    probing p = {.vllm = vllm, .error = error};
    mw_status status = probe(&p);
    for (size_t i = 0; i < MW_COUNT(p.calls); i++)
        mw_call_free(p.calls[i]);
    free(p.text.at);
    free(p.ids.at);
    free(p.admitted.at);
    return status;
}

const char *mw_vllm_route(const mw_vllm *vllm, bool *slow) {
    *slow = !vllm->regex && !vllm->rows;
    if (vllm->regex && !vllm->biases)
        return "vLLM takes the short route, by regex, but no logit_bias or min_p: some nodes need "
               "all their ids named";
    if (vllm->regex)
        return "vLLM takes the short route, by regex";
    if (vllm->rows)
        return "vLLM takes the route by whole rows, as it applies no regex first";
    return "vLLM takes the slow route, which names every id, as it applies no regex first (a "
           "reasoning parser holds it back); start it with --max-logprobs -1";
}
