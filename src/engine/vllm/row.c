/* Answers one narrow query with the fewest requests that are exact. docs/vllm.md gives the method.
 */
#include "engine/vllm/parts.h"

#include "sample/logits.h"
#include "text/utf8.h"

/* In requests that name ids: up to FEW beat a regex, and a whole row beats more than MANY. */
enum {
    FEW = 2,
    MANY = 16,
    LONGEST_PREFIX = 256
};

typedef struct {
    mw_vllm *vllm;
    const mw_query *query;
    mw_vllm_row *row;
    mw_error *error;
    bool rows; /* may be asked for */
} asking;

/* ---- Asking ---- */

static mw_status name(asking *a, const mw_token *ids, size_t count) {
    MW_ALLOCATED(MW_APPEND(&a->row->named, ids, count), a->error);
    return MW_OK;
}

static mw_status send_plain(asking *a, const char *field, json_t *value) {
    json_t *request = mw_vllm_query_request(a->vllm, a->query);
    json_object_set_new(request, field, value);
    mw_call *call = mw_vllm_send(a->vllm, request);
    bool stored = call && MW_PUSH(&a->row->plain, call);
    if (!stored)
        mw_call_free(call);
    MW_ALLOCATED(stored, a->error);
    return MW_OK;
}

static mw_status send_named(asking *a) {
    const mw_tokens *named = &a->row->named;
    a->row->whole = !a->vllm->names ||
                    (a->rows && !a->row->sets.count && named->count > (size_t)MANY * MW_VLLM_NAMED);
    if (a->row->whole)
        return send_plain(a, "logprobs", json_integer(-1));
    for (size_t at = 0; at < named->count; at += MW_VLLM_NAMED)
        MW_TRY(send_plain(a, "logprob_token_ids",
                          mw_vllm_ids(named->at + at, MW_MIN(named->count - at, MW_VLLM_NAMED))));
    return MW_OK;
}

/* A regex reads characters, so it never admits a token that is not the start of valid UTF-8. */
static bool regex_admits(mw_piece piece) {
    size_t whole = piece.length - mw_utf8_unfinished(piece.bytes, piece.length);
    return mw_utf8_valid(piece.bytes, whole) == whole && !memchr(piece.bytes, 0, piece.length);
}

static bool regex_can_spell(const char *prefix, size_t length) {
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)prefix[i] >= 0x7F || !prefix[i])
            return false;
    return length <= LONGEST_PREFIX;
}

/* The query's own ids, and control tokens, which vLLM matches by their names. */
static bool list_others(asking *a, const char *prefix, size_t length) {
    const mw_vocab *vocab = a->vllm->vocab;
    bool stored = MW_APPEND(&a->row->others, a->query->ids, a->query->id_count);
    for (size_t i = 0; length && i < vocab->size && !mw_spelled_length(vocab, vocab->sorted[i]);
         i++) {
        mw_piece control = vocab->pieces[vocab->sorted[i]];
        if (control.length && !memcmp(control.bytes, prefix, MW_MIN(control.length, length)))
            stored = stored && MW_PUSH(&a->row->others, vocab->sorted[i]);
    }
    return stored;
}

static mw_call *send_set(const asking *a, mw_vllm_set set, const char *prefix, size_t length) {
    const mw_token *others = a->row->others.at + set.others;
    json_t *request = mw_vllm_query_request(a->vllm, a->query);
    json_t *ids = mw_vllm_ids(others, set.other_count);
    json_array_append_new(ids, json_integer(set.anchor));
    json_object_update_new(request, json_pack("{sosIsi}", "logprob_token_ids", ids, "seed",
                                              (json_int_t)(a->query->seed >> 1), "temperature",
                                              a->query->ask != MW_ASK_TOP));
    for (size_t i = 0; a->vllm->biases && i < set.other_count; i++)
        mw_vllm_add_bias(request, others[i], -100);
    if (length)
        mw_vllm_add_regex(request, prefix, length);
    return mw_vllm_send(a->vllm, request);
}

/* Weighs the tokens, which are all that go on from `length` bytes of theirs, as one set if it can.
 */
static mw_status weigh(asking *a, const mw_token *ids, size_t count, size_t length) {
    const mw_piece *pieces = a->vllm->vocab->pieces;
    const char *prefix = pieces[ids[count - 1]].bytes;
    mw_vllm_set set = {.anchor = INT32_MAX, .others = a->row->others.count, .masked = length > 0};
    MW_ALLOCATED(list_others(a, prefix, length) &&
                     MW_RESERVE(&a->row->sets, a->row->sets.count + 1),
                 a->error);
    set.other_count = a->row->others.count - set.others;
    if (count <= MW_VLLM_NAMED || set.other_count >= MW_VLLM_NAMED ||
        !regex_can_spell(prefix, length))
        return name(a, ids, count);
    for (size_t i = 0; i < count; i++)
        if (length && !regex_admits(pieces[ids[i]]))
            MW_TRY(name(a, ids + i, 1));
        else if (pieces[ids[i]].kind == MW_TOKEN_TEXT) /* low ids are common, and so precise */
            set.anchor = MW_MIN(set.anchor, ids[i]);
    if (set.anchor == INT32_MAX)
        return MW_OK;
    set.call = send_set(a, set, prefix, length);
    MW_ALLOCATED(set.call, a->error);
    a->row->sets.at[a->row->sets.count++] = set;
    return name(a, &set.anchor, 1);
}

static mw_status weigh_by_next_byte(asking *a) {
    const mw_vocab *vocab = a->vllm->vocab;
    size_t depth = a->query->prefix_length, begin = (size_t)(a->query->range - vocab->sorted);
    mw_range range = {begin, begin + a->query->range_count};
    mw_range group = {begin, mw_range_exact_end(vocab, range, depth)};
    MW_TRY(name(a, a->query->range, group.end - begin));
    while (group.end < range.end) {
        unsigned char byte;
        group = mw_range_first_group(vocab, (mw_range){group.end, range.end}, depth, &byte);
        MW_TRY(weigh(a, vocab->sorted + group.begin, group.end - group.begin, depth + 1));
    }
    return MW_OK;
}

static mw_status ask(asking *a, bool by_sets) {
    const mw_query *query = a->query;
    bool one = query->ask == MW_ASK_DRAW || (query->ask == MW_ASK_TOP && query->top == 1);
    MW_TRY(name(a, query->ids, query->id_count));
    by_sets &= query->range_count > (size_t)FEW * MW_VLLM_NAMED;
    if (by_sets && one)
        MW_TRY(weigh(a, query->range, query->range_count, query->prefix_length));
    else if (by_sets && query->ask == MW_ASK_SPLIT)
        MW_TRY(weigh_by_next_byte(a));
    else if (query->ask != MW_ASK_TOP || query->top)
        MW_TRY(name(a, query->range, query->range_count));
    return send_named(a);
}

mw_status mw_vllm_row_ask(mw_vllm *vllm, const mw_query *query, mw_vllm_row *row, mw_error *error) {
    return ask(&(asking){vllm, query, row, error, vllm->rows}, vllm->regex);
}

/* ---- Answering ---- */

static mw_call *call_at(const mw_vllm_row *row, size_t i) {
    return i < row->plain.count ? row->plain.at[i] : row->sets.at[i - row->plain.count].call;
}

static const mw_error *first_failure(const mw_vllm_row *row) {
    for (size_t i = 0; i < row->plain.count + row->sets.count; i++)
        if (call_at(row, i)->error.status != MW_OK)
            return &call_at(row, i)->error;
    return NULL;
}

bool mw_vllm_row_ready(const mw_vllm_row *row) {
    bool ended = true;
    for (size_t i = 0; i < row->plain.count + row->sets.count; i++)
        ended &= call_at(row, i)->ended;
    return ended || first_failure(row);
}

/* With p the raw model and p' the one under the regex, the set's mass is p(anchor) / p'(anchor)
 * times what the others leave of p'. */
static mw_status read_set(asking *a, mw_vllm_set set, bool *sound) {
    const mw_query *query = a->query;
    float *raw = a->vllm->row, *constrained = a->vllm->reply_row;
    const mw_token *others = a->row->others.at + set.others;
    mw_token drawn;
    mw_vllm_fill(a->vllm, constrained, NAN);
    MW_TRY(mw_vllm_read(a->vllm, set.call, constrained, &drawn, a->error));
    double admitted = (double)raw[set.anchor] - constrained[set.anchor], share = 1;
    for (size_t i = 0; i < set.other_count; i++) {
        share -= exp((double)constrained[others[i]]);
        *sound &= drawn != others[i];
    }
    mw_piece piece = a->vllm->vocab->pieces[drawn];
    *sound &= isfinite(admitted) && !isnan(share) && piece.length >= query->prefix_length &&
              !memcmp(piece.bytes, query->prefix, query->prefix_length);
    /* A reasoning parser holds the regex back after some prompts, and p' is then just p. */
    *sound &= !set.masked || fabs(admitted) > 1e-5;
    if (query->ask == MW_ASK_TOP) {
        raw[drawn] = (float)(admitted + constrained[drawn]);
    } else {
        raw[set.anchor] = -INFINITY;
        raw[query->ask == MW_ASK_DRAW ? drawn : set.anchor] =
            (float)(admitted + log(fmax(share, 0)));
    }
    return MW_OK;
}

/* A mass found by subtraction is noise if the tokens short of the cursor dwarf it. */
static bool is_precise(const asking *a) {
    const mw_query *query = a->query;
    double short_of = 0, reaching = 0;
    for (size_t i = 0; i < query->id_count; i++) {
        double mass = expf(a->vllm->row[query->ids[i]]);
        if (a->vllm->vocab->pieces[query->ids[i]].length < query->prefix_length)
            short_of += mass;
        else
            reaching += mass;
    }
    for (size_t i = 0; i < query->range_count; i++)
        reaching += isnan(a->vllm->row[query->range[i]]) ? 0 : expf(a->vllm->row[query->range[i]]);
    return query->ask == MW_ASK_TOP || reaching > 1e-3 * short_of;
}

/* A whole row may hold logits. */
static void normalize(const mw_vllm *vllm) {
    mw_row_loops kernels = mw_best_loops();
    mw_logits logits = {vllm->row, vllm->vocab->size, false};
    float total = (float)mw_logits_log_total(&kernels, logits, mw_logits_max(&kernels, logits));
    for (size_t id = 0; id < logits.count; id++)
        vllm->row[id] -= total;
}

/* Sets `complete` unless a named id is missing. The core reads the NaN elsewhere as -inf. */
static mw_status read_plain(asking *a, bool *complete) {
    mw_token drawn;
    mw_vllm_fill(a->vllm, a->vllm->row, NAN);
    for (size_t i = 0; i < a->row->plain.count; i++) {
        mw_vllm_fill(a->vllm, a->vllm->reply_row, NAN);
        MW_TRY(mw_vllm_read(a->vllm, a->row->plain.at[i],
                            a->row->whole ? a->vllm->row : a->vllm->reply_row, &drawn, a->error));
        /* Only what was named: the token that vLLM happened to draw may be part of a set. */
        for (size_t at = i * MW_VLLM_NAMED;
             !a->row->whole && at < MW_MIN((i + 1) * MW_VLLM_NAMED, a->row->named.count); at++)
            a->vllm->row[a->row->named.at[at]] = a->vllm->reply_row[a->row->named.at[at]];
    }
    *complete = true;
    for (size_t i = 0; i < a->row->named.count; i++)
        *complete &= !isnan(a->vllm->row[a->row->named.at[i]]);
    if (a->row->whole && *complete)
        normalize(a->vllm);
    return MW_OK;
}

/* Goes by a slower route. vLLM loses a whole row that it batches with named ids. */
static mw_status ask_again(asking *a) {
    bool lost_row = a->row->whole;
    if (!a->row->sets.count && (!lost_row || !a->vllm->names))
        return mw_fail(a->error, MW_ERROR_NETWORK,
                       "vLLM's reply lacks log-probabilities that were asked for");
    mw_vllm_row_release(a->row);
    a->rows = !lost_row && a->vllm->rows;
    MW_TRY(ask(a, false));
    return MW_RUNNING;
}

mw_status mw_vllm_row_answer(mw_vllm *vllm, const mw_query *query, mw_vllm_row *row,
                             mw_error *error) {
    asking a = {vllm, query, row, error, false};
    const mw_error *failure = first_failure(row);
    if (failure)
        return mw_fail(error, failure->status, "%s", failure->message);
    bool sound;
    MW_TRY(read_plain(&a, &sound));
    for (size_t i = 0; i < row->sets.count && sound; i++)
        MW_TRY(read_set(&a, row->sets.at[i], &sound));
    return sound && (!row->sets.count || is_precise(&a)) ? MW_OK : ask_again(&a);
}

void mw_vllm_row_release(mw_vllm_row *row) {
    for (size_t i = 0; i < row->plain.count + row->sets.count; i++)
        mw_call_free(call_at(row, i));
    free(row->plain.at);
    free(row->sets.at);
    free(row->named.at);
    free(row->others.at);
    memset(row, 0, sizeof *row);
}
