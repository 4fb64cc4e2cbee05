#include "search/search.h"

#include "base/limits.h"

static double largest(const double *values, size_t count) {
    double top = -INFINITY;
    for (size_t i = 0; i < count; i++)
        top = MW_MAX(top, values[i]);
    return top;
}

static bool can_pass_cursor(const mw_search *search, mw_token id) {
    const mw_bytes *tail = &search->prompt->tail;
    const mw_vocab *vocab = search->work->vocab;
    for (size_t typed = 1; typed < mw_spelled_length(vocab, id) && typed <= tail->count; typed++)
        if (!memcmp(vocab->pieces[id].bytes, tail->at + tail->count - typed, typed))
            return true;
    return false;
}

/* Bounds what edits can add to the log weight of one cover, since an unopened node is dismissed by
 * its weight plus this. Only a token that passes the cursor is edited. Its biases may all apply, so
 * they add up; and a repetition penalty under 1 comes after them, and so multiplies them too. */
static double settings_gain(const mw_search *search) {
    const mw_settings *settings = search->work->settings;
    double gain = 0;
    for (size_t i = 0; i < settings->biases.count; i++) {
        mw_bias bias = settings->biases.at[i];
        if (bias.value > 0 &&
            can_pass_cursor(search, settings->bias_ids.at[bias.start + bias.count - 1]))
            gain += bias.value;
    }
    return gain / fmin(settings->repetition_penalty, 1) +
           mw_penalty_gain(settings, search->prompt->trunk + search->prompt->tail.count);
}

mw_status mw_search_begin(mw_search *search) {
    const mw_prompt *prompt = search->prompt;
    const mw_work *work = search->work;
    mw_node root = {.parent = MW_NO_NODE,
                    .token = MW_NO_TOKEN,
                    .key = mw_key_after(work->empty_path, prompt->ids.at, prompt->trunk),
                    .own = true};
    search->list.loops = &work->sampler->loops;
    search->gain = search->edits ? settings_gain(search) : 0;
    MW_ALLOCATED(MW_PUSH(&search->nodes, root) && mw_heap_push(&search->frontier, 0, 0) &&
                     MW_APPEND(&search->path, prompt->ids.at, prompt->trunk),
                 work->error);
    return MW_OK;
}

void mw_search_drop_covers(mw_search *search, size_t index) {
    mw_node *node = &search->nodes.at[index];
    if (node->edited != node->raw)
        free(node->edited);
    free(node->raw);
    node->raw = node->edited = NULL;
    node->range.end = node->range.begin;
}

void mw_search_release(mw_search *search) {
    for (size_t i = 0; i < search->nodes.count; i++)
        mw_search_drop_covers(search, i);
    free(search->nodes.at);
    free(search->frontier.at);
    free(search->path.at);
    free(search->scratch.at);
    mw_candidates_release(&search->list);
    memset(search, 0, sizeof *search);
}

static mw_status add_node(mw_search *search, size_t parent, mw_token token, double weight) {
    const mw_prompt *prompt = search->prompt;
    mw_error *error = search->work->error;
    if (search->nodes.count == MW_MAX_NODES)
        return mw_fail(error, MW_ERROR_LIMIT,
                       "the search passed %d nodes; set a budget or a "
                       "tolerance, or shorten the tail",
                       MW_MAX_NODES);
    const mw_node *from = &search->nodes.at[parent];
    size_t position = prompt->trunk + from->depth;
    size_t end = from->offset + mw_spelled_length(search->work->vocab, token);
    mw_node node = {.parent = parent,
                    .depth = from->depth + 1,
                    .token = token,
                    .offset = MW_MIN(end, prompt->tail.count),
                    .key = mw_key_after(from->key, &token, 1),
                    .weight = weight,
                    .own = from->own && position < prompt->ids.count &&
                           prompt->ids.at[position] == token};
    MW_ALLOCATED(MW_RESERVE(&search->path, position + 1) && MW_PUSH(&search->nodes, node), error);
    return MW_OK;
}

mw_status mw_search_extend(mw_search *search, size_t parent, mw_token token, double weight,
                           size_t position) {
    MW_TRY(add_node(search, parent, token, weight));
    search->nodes.at[search->nodes.count - 1].beyond = true;
    search->nodes.at[search->nodes.count - 1].position = position;
    return MW_OK;
}

const mw_tokens *mw_search_path(mw_search *search, size_t node) {
    const mw_node *nodes = search->nodes.at;
    search->path.count = search->prompt->trunk + nodes[node].depth;
    for (size_t at = search->path.count; node != 0; node = nodes[node].parent)
        search->path.at[--at] = nodes[node].token;
    return &search->path;
}

bool mw_search_can_open(const mw_search *search, size_t node) {
    const mw_node *wanted = &search->nodes.at[node];
    double budget = search->work->settings->budget;
    return !wanted->opened && !search->is_closed &&
           (wanted->own || !budget || (double)search->spent < budget) &&
           search->prompt->trunk + wanted->depth <= search->work->engine->context;
}

mw_need mw_search_need(const mw_search *search, mw_key key, size_t offset) {
    mw_need need = search->how;
    need.path = search->path.at;
    need.length = search->path.count;
    need.key = key;
    need.rest = search->prompt->tail.at + offset;
    need.rest_length = search->prompt->tail.count - offset;
    need.seed = mw_mix(need.seed, key.plain);
    return need;
}

static void read_covers(const mw_vocab *vocab, mw_range range, mw_logits logits, double shift,
                        double *weights) {
    for (size_t at = range.begin; at < range.end; at++)
        *weights++ = mw_logit(logits, (size_t)vocab->sorted[at]) + shift;
}

mw_status mw_search_edit(mw_search *search, size_t index) {
    mw_node *node = &search->nodes.at[index];
    size_t size = mw_cover_count(node) * sizeof(double);
    double *copy = node->edited == node->raw ? malloc(size) : NULL;
    if (copy)
        node->edited = memcpy(copy, node->raw, size);
    MW_ALLOCATED(node->edited != node->raw, search->work->error);
    return MW_OK;
}

void mw_search_edited(mw_search *search, size_t index) {
    mw_node *node = &search->nodes.at[index];
    node->best = largest(node->edited, mw_cover_count(node));
    node->temperature = 0;
}

/* Typed text is evidence under the raw model, so a token that was typed in full is left alone. */
static mw_status edit_covers(mw_search *search, size_t index, mw_model_row *row) {
    const mw_work *work = search->work;
    mw_node *node = &search->nodes.at[index];
    mw_range passing = node->range;
    passing.begin = mw_range_exact_end(work->vocab, passing, mw_typed_after(search, index));
    size_t generated = search->generated;
    for (const mw_node *above = node; above->beyond; above = &search->nodes.at[above->parent])
        generated++;
    if (!search->edits || !mw_has_edits(work->settings, generated) || passing.begin == passing.end)
        return MW_OK;
    mw_history history = {search->path.at, search->path.count, generated, work->vocab};
    mw_logits edited;
    MW_TRY(mw_sampler_edit(work->sampler, work->settings, mw_as_row(row->logits), history, false,
                           &edited, work->error));
    MW_TRY(mw_search_edit(search, index));
    read_covers(work->vocab, passing, edited, node->weight - row->log_total,
                node->edited + (passing.begin - node->range.begin));
    for (size_t i = 0; i < mw_cover_count(node); i++)
        node->edited[i] = MW_MIN(node->edited[i], 1e12); /* a hook may write +inf */
    mw_search_edited(search, index);
    return MW_OK;
}

static mw_status add_covers(mw_search *search, size_t index, mw_range range, mw_model_row *row) {
    const mw_work *work = search->work;
    mw_node *node = &search->nodes.at[index];
    size_t count = range.end - range.begin;
    node->mass = node->best = -INFINITY;
    if (!count)
        return MW_OK;
    node->raw = node->edited = malloc(count * sizeof(double));
    MW_ALLOCATED(node->raw, work->error);
    node->range = range;
    read_covers(work->vocab, range, row->logits, node->weight - row->log_total, node->raw);
    node->best = largest(node->raw, count);
    node->mass = mw_log_sum(&work->sampler->loops, node->raw, count, node->best, 1);
    MW_TRY(edit_covers(search, index, row));
    return search->on_open ? search->on_open(search->user, search) : MW_OK;
}

mw_status mw_search_split(mw_search *search, size_t index, mw_need need, mw_model_row *row) {
    const mw_vocab *vocab = search->work->vocab;
    mw_tokens *children = &search->scratch;
    mw_range range;
    children->count = 0;
    MW_ALLOCATED(mw_tokens_along(vocab, need.rest, need.rest_length, children, &range),
                 search->work->error);
    if (need.rest_length) {
        size_t exact = mw_range_exact_end(vocab, range, need.rest_length) - range.begin;
        if (search->past_cursor)
            range.begin += exact;
        else
            children->count -= exact;
    }
    size_t first = search->nodes.count;
    double shift = search->nodes.at[index].weight - mw_log_total(search->work, row);
    for (size_t i = 0; i < children->count; i++) {
        double weight = mw_logit(row->logits, (size_t)children->at[i]) + shift;
        if (weight == -INFINITY)
            continue;
        MW_TRY(add_node(search, index, children->at[i], weight));
        MW_ALLOCATED(mw_heap_push(&search->frontier, weight, search->nodes.count - 1),
                     search->work->error);
    }
    mw_node *node = &search->nodes.at[index];
    node->first_child = first;
    node->child_count = search->nodes.count - first;
    node->opened = true;
    search->spent += !node->own;
    return add_covers(search, index, range, row);
}

size_t mw_search_heaviest(mw_search *search, double level) {
    for (mw_heap *frontier = &search->frontier; frontier->count; mw_heap_pop(frontier)) {
        mw_heap_entry top = frontier->at[0];
        if (mw_search_can_open(search, top.item))
            return top.item;
        if (!search->nodes.at[top.item].opened && top.key > level)
            search->skipped = true;
    }
    return MW_NO_NODE;
}

mw_totals mw_search_totals(const mw_search *search) {
    mw_totals totals = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        if (node->beyond)
            continue;
        if (node->opened)
            totals.found = mw_log_add(totals.found, node->mass);
        else
            totals.unopened = mw_log_add(totals.unopened, node->weight);
    }
    return totals;
}

double mw_unexplored(mw_totals totals) {
    if (totals.unopened == -INFINITY)
        return 0;
    return exp(totals.unopened - mw_log_add(totals.found, totals.unopened));
}

mw_status mw_search_dead_end(const mw_search *search) {
    return mw_fail(search->work->error, MW_ERROR_DEAD_END,
                   "no token can continue the prompt: every way to spell its end is impossible or "
                   "banned%s",
                   search->skipped ? ", as far as the budget reaches" : "");
}

double mw_search_tempered(mw_search *search, size_t node, double temperature) {
    mw_node *at = &search->nodes.at[node];
    if (temperature == 1 && at->edited == at->raw)
        return at->mass;
    if (at->temperature != temperature)
        at->tempered = mw_log_sum(search->list.loops, at->edited, mw_cover_count(at), at->best,
                                  1 / temperature);
    at->temperature = temperature;
    return at->tempered;
}

mw_status mw_search_scale(mw_search *search, mw_cover cover, double change) {
    MW_TRY(mw_search_edit(search, cover.node));
    search->nodes.at[cover.node].edited[cover.index] += change;
    mw_search_edited(search, cover.node);
    return MW_OK;
}

mw_status mw_search_list(mw_search *search, bool edited) {
    size_t total = 0;
    for (size_t i = 0; i < search->nodes.count; i++)
        total += mw_cover_count(&search->nodes.at[i]);
    MW_ALLOCATED(total <= INT32_MAX && mw_candidates_reserve(&search->list, total),
                 search->work->error);
    int32_t id = 0;
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        for (size_t cover = 0; cover < mw_cover_count(node); cover++)
            mw_candidates_add(&search->list, id++, (edited ? node->edited : node->raw)[cover]);
    }
    return MW_OK;
}

mw_cover mw_search_listed(const mw_search *search, int32_t id) {
    mw_cover cover = {0, (size_t)id};
    while (cover.index >= mw_cover_count(&search->nodes.at[cover.node]))
        cover.index -= mw_cover_count(&search->nodes.at[cover.node++]);
    return cover;
}
