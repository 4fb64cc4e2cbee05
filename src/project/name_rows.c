/* Known names are a second model beside the first, which writes only them. Its whole weight is
 *
 *     M * share / (1 - share)
 *
 * where M is the first model's weight on the typed bytes. So given those, the names have `share`.
 * They divide it by how likely the first model finds each. Along a name's tokens, a row is then
 *
 *     P(token) = (model(path) * P_model(token) + names(path, token)) / (model(path) + names(path))
 *
 * Weights are relative to the trunk's, and are no logs. */
#include "project/name_rows.h"

#include "project/known_names.h"
#include "project/weights.h"
#include "text/encode.h"
#include "text/utf8.h"

/* The trunk, and some tokens of a name or of the prompt's own path. Parents come first. */
typedef struct {
    size_t parent, depth, spelled;
    mw_token token;
    mw_key key;
    double model, names;
    double prior;        /* of the name that ends here, if one does */
    double word_ends;    /* the model's chance that the word ends here */
    double ending_names; /* the part of `names` that ends here */
} node;

struct mw_name_rows {
    const mw_work *work;
    mw_row_source model;
    mw_row_copy last;
    mw_cursor cursor;

    double share, typed_weight;
    MW_ARRAY(node) nodes;
    size_t weighed;
    mw_tokens path;
};

/* ---- The names' tokens ---- */

static bool add_child(mw_name_rows *m, size_t *at, mw_token token) {
    const node parent = m->nodes.at[*at];
    size_t child = *at + 1;
    while (child < m->nodes.count &&
           (m->nodes.at[child].parent != *at || m->nodes.at[child].token != token))
        child++;
    node added = {*at, parent.depth + 1, parent.spelled + mw_spelled_length(m->work->vocab, token),
                  token, .key = mw_key_after(parent.key, &token, 1)};
    *at = child;
    return child < m->nodes.count || MW_PUSH(&m->nodes, added);
}

/* A name is left out if the tokenizer changes it, or if the context has no room for it. */
static mw_status add_name(mw_name_rows *m, const struct mw_known_name *name, mw_bytes *text) {
    const mw_work *work = m->work;
    size_t at = 0, spelled = 0;
    text->count = m->path.count = 0;
    MW_ALLOCATED(MW_APPEND(text, m->cursor.tail.bytes, m->cursor.tail.length) &&
                     MW_APPEND(text, name->rest, name->length),
                 work->error);
    MW_TRY(mw_encode(work->vocab, text->at, text->count, MW_CONTINUING, &m->path, work->error));
    for (size_t i = 0; i < m->path.count; i++)
        spelled += mw_spelled_length(work->vocab, m->path.at[i]);
    if (spelled != text->count || m->cursor.trunk + m->path.count > work->engine->context)
        return MW_OK;
    for (size_t i = 0; i < m->path.count; i++)
        MW_ALLOCATED(add_child(m, &at, m->path.at[i]), work->error);
    m->nodes.at[at].prior = name->weight;
    return MW_OK;
}

static mw_status add_names(mw_name_rows *m, const mw_known_names *names) {
    const mw_tokens *ids = m->cursor.ids;
    node root = {.key = mw_key_after(m->work->empty_path, ids->at, m->cursor.trunk), .model = 1};
    mw_bytes text = {0};
    mw_status status = MW_OK;
    m->share = names->share;
    MW_ALLOCATED(MW_PUSH(&m->nodes, root), m->work->error);
    for (size_t i = m->cursor.trunk, at = 0; i + 1 < ids->count; i++)
        MW_ALLOCATED(add_child(m, &at, ids->at[i]), m->work->error);
    for (size_t i = 0; i < names->count && status == MW_OK; i++)
        status = add_name(m, &names->at[i], &text);
    free(text.at);
    m->path.count = 0;
    MW_TRY(status);
    MW_ALLOCATED(MW_RESERVE(&m->path, m->cursor.trunk + m->nodes.count) &&
                     MW_APPEND(&m->path, ids->at, m->cursor.trunk),
                 m->work->error);
    return MW_OK;
}

/* ---- Weighing them ---- */

static mw_need need_of(mw_name_rows *m, size_t index) {
    size_t length = m->cursor.trunk + m->nodes.at[index].depth;
    for (size_t at = index, position = length; at; at = m->nodes.at[at].parent)
        m->path.at[--position] = m->nodes.at[at].token;
    return (mw_need){.path = m->path.at, length, .key = m->nodes.at[index].key};
}

static bool ends_word(const mw_vocab *vocab, size_t id) {
    return !mw_spelled_length(vocab, (mw_token)id) ||
           !mw_is_word_byte((unsigned char)*vocab->pieces[id].bytes);
}

static void weigh_node(mw_name_rows *m, size_t index, mw_model_row *row) {
    const double negligible = 16; /* nats under the total, where exp() is not worth its time */
    const mw_vocab *vocab = m->work->vocab;
    node *own = &m->nodes.at[index];
    mw_text tail = m->cursor.tail;
    double total = mw_log_total(m->work, row);
    for (node *child = own + 1; child < m->nodes.at + m->nodes.count; child++)
        if (child->parent == index)
            child->model = own->model * exp(mw_logit(row->logits, (size_t)child->token) - total);
    mw_range covers =
        own->spelled < tail.length
            ? mw_range_starting(vocab, tail.bytes + own->spelled, tail.length - own->spelled)
            : (mw_range){0};
    for (size_t at = covers.begin; at < covers.end; at++)
        m->typed_weight +=
            own->model * exp(mw_logit(row->logits, (size_t)vocab->sorted[at]) - total);
    for (size_t id = 0; own->prior && id < vocab->size; id++)
        if (mw_logit(row->logits, id) > total - negligible && ends_word(vocab, id))
            own->word_ends += exp(mw_logit(row->logits, id) - total);
}

/* Divides the names' share among them, and adds each one's part to the nodes above it. */
static void share_out(mw_name_rows *m) {
    node *nodes = m->nodes.at;
    double total = 0, typed = m->cursor.tail.length ? m->typed_weight : 1;
    for (size_t i = 0; i < m->nodes.count; i++) {
        double chance = nodes[i].model * nodes[i].word_ends;
        nodes[i].ending_names = nodes[i].prior * pow(chance, MW_TRUST_BETWEEN_NAMES);
        total += nodes[i].ending_names;
    }
    for (size_t i = m->nodes.count; total > 0 && i-- > 0;) {
        nodes[i].ending_names *= typed * m->share / (1 - m->share) / total;
        nodes[i].names += nodes[i].ending_names;
        if (i > 0)
            nodes[nodes[i].parent].names += nodes[i].names;
    }
}

/* Their rows all come in one pass, and then serve as a draft. */
static mw_status weigh_names(mw_name_rows *m) {
    for (; m->weighed < m->nodes.count; m->weighed++) {
        mw_need need = need_of(m, m->weighed);
        mw_model_row *row;
        mw_status status = m->model.fetch(m->model.self, &need, &row);
        for (size_t later = m->weighed + 1; status == MW_RUNNING && later < m->nodes.count;
             later++) {
            need = need_of(m, later);
            MW_TRY(mw_ask_ahead(m->work, &need));
        }
        MW_TRY(status);
        weigh_node(m, m->weighed, row);
    }
    share_out(m);
    return MW_OK;
}

/* ---- Rows ---- */

static void add_names_to(const mw_name_rows *m, size_t index, mw_model_row *row) {
    const node *own = &m->nodes.at[index];
    double ending =
        own->ending_names ? log1p(own->ending_names / (own->model * own->word_ends)) : 0;
    for (size_t id = 0; ending && id < row->logits.count; id++)
        if (ends_word(m->work->vocab, id))
            mw_add_to_logit(row->logits, id, ending);
    for (const node *child = own + 1; child < m->nodes.at + m->nodes.count; child++)
        if (child->parent == index && child->names)
            mw_set_logit(row->logits, (size_t)child->token,
                         mw_log_add(mw_logit(row->logits, (size_t)child->token),
                                    row->log_total + log(child->names / own->model)));
    row->top = mw_logits_max(&m->work->sampler->loops, row->logits);
    row->log_total = NAN;
}

static mw_status fetch(void *self, const mw_need *need, mw_model_row **row) {
    mw_name_rows *m = self;
    if (row && mw_is_copy_of(&m->last, need)) {
        *row = &m->last.row;
        return MW_OK;
    }
    if (row && m->weighed < m->nodes.count)
        MW_TRY(weigh_names(m));
    MW_TRY(m->model.fetch(m->model.self, need, row));
    for (size_t i = 0; row && i < m->nodes.count; i++)
        if (m->nodes.at[i].names > 0 && mw_same_key(m->nodes.at[i].key, need->key)) {
            MW_TRY(mw_copy_row(m->work, need, &m->last, row));
            add_names_to(m, i, *row);
        }
    return MW_OK;
}

mw_status mw_name_rows_begin(mw_work *work, const mw_sources *sources, mw_cursor cursor,
                             mw_name_rows **rows) {
    mw_known_names names;
    MW_ALLOCATED(mw_find_known_names(sources, &names), work->error);
    if (!names.count)
        return MW_OK;
    mw_name_rows *m = *rows = calloc(1, sizeof *m);
    MW_ALLOCATED(m, work->error);
    *m = (mw_name_rows){.work = work, .model = work->rows, .cursor = cursor};
    work->rows = (mw_row_source){fetch, m};
    return add_names(m, &names);
}

void mw_name_rows_free(mw_name_rows *m) {
    if (!m)
        return;
    free(m->last.row.logits.data);
    free(m->nodes.at);
    free(m->path.at);
    free(m);
}
