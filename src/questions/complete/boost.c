#include "questions/complete/boost.h"

#include "base/limits.h"

enum {
    ROUND_NODES = 12
};
#define LIGHTEST 0.1 /* as a share of the heaviest in a round */

bool mw_boost_begin(mw_boost *b, const mw_token *shared, size_t count, size_t room) {
    b->hopefuls.count = b->nodes.count = b->paths.count = b->path.count = b->spent = 0;
    b->running = true;
    b->shared = count;
    b->room = room;
    b->best = -INFINITY;
    return MW_APPEND(&b->path, shared, count);
}

bool mw_boost_add(mw_boost *b, const mw_tokens *path, mw_key key, mw_choice choice,
                  mw_cover place) {
    mw_hopeful hopeful = {place, b->paths.count, path->count - b->shared, choice.typed,
                          .weight = choice.logprob};
    mw_lookahead node = {.parent = MW_NO_NODE,
                         .hopeful = b->hopefuls.count,
                         .depth =
                             mw_new_text(b->work->vocab, choice.token, choice.typed).length > 0,
                         .token = choice.token,
                         .key = mw_key_after(key, &choice.token, 1),
                         .mass = 1};
    return choice.logprob == -INFINITY ||
           (MW_APPEND(&b->paths, path->at + b->shared, hopeful.length) &&
            MW_PUSH(&b->hopefuls, hopeful) && MW_PUSH(&b->nodes, node));
}

void mw_boost_release(mw_boost *b) {
    free(b->paths.at);
    free(b->path.at);
    free(b->hopefuls.at);
    free(b->nodes.at);
    free(b->round.at);
}

void mw_boost_ends(const mw_boost *b, void (*add)(void *user, mw_token token, double bias),
                   void *user) {
    const mw_vocab *vocab = b->work->vocab;
    const mw_tokens *more = &b->work->settings->end_tokens;
    double bias = mw_phrases_cut_bias(b->reader, b->reader->length);
    if (!bias || b->work->settings->ignore_eos)
        return;
    for (size_t i = 0; i < vocab->ends.count; i++)
        add(user, vocab->ends.at[i], bias);
    for (size_t i = 0; i < more->count; i++)
        if (vocab->pieces[more->at[i]].kind != MW_TOKEN_END)
            add(user, more->at[i], bias);
}

/* ---- Opening a node ---- */

static bool build_path(mw_boost *b, size_t index) {
    const mw_lookahead *node = &b->nodes.at[index];
    const mw_hopeful *hopeful = &b->hopefuls.at[node->hopeful];
    b->path.count = b->shared;
    bool built = node->parent == MW_NO_NODE
                     ? MW_APPEND(&b->path, b->paths.at + hopeful->path, hopeful->length)
                     : build_path(b, node->parent);
    return built && MW_PUSH(&b->path, node->token);
}

static void read_up_to(mw_boost *b, size_t index) {
    const mw_lookahead *node = &b->nodes.at[index];
    size_t typed = node->parent == MW_NO_NODE ? b->hopefuls.at[node->hopeful].typed : 0;
    if (node->parent != MW_NO_NODE)
        read_up_to(b, node->parent);
    mw_reader_read(b->reader, mw_new_text(b->work->vocab, node->token, typed));
}

static mw_status fetch_row(mw_boost *b, size_t index, mw_model_row **row) {
    MW_ALLOCATED(build_path(b, index), b->work->error);
    mw_need need = {.path = b->path.at, .length = b->path.count, .key = b->nodes.at[index].key};
    return row ? mw_fetch(b->work, &need, row) : mw_ask_ahead(b->work, &need);
}

typedef struct {
    mw_boost *boost;
    mw_lookahead node;
    mw_model_row *row;
} opening;

static double mass_of(const opening *o, mw_token token) {
    return o->node.mass * exp(mw_logit(o->row->logits, (size_t)token) - o->row->log_total);
}

static void collect(void *user, mw_token token, double bias) {
    const opening *o = user;
    o->boost->hopefuls.at[o->node.hopeful].extra += mass_of(o, token) * expm1(bias);
}

static mw_status take_in(mw_boost *b, size_t index, mw_model_row *row) {
    const mw_workspace *work = b->work;
    const mw_effects *effects =
        mw_phrases_effects(b->reader, work->vocab, mw_whole_vocab(work->vocab), 0);
    MW_ALLOCATED(effects, work->error);
    opening o = {b, b->nodes.at[index], row};
    double negligible = 1e-4 * work->settings->tolerance * exp(-b->gain);
    mw_log_total(work, row);
    mw_boost_ends(b, collect, &o);
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_token token = work->vocab->sorted[effect->place];
        if (mw_is_end(work, token))
            continue;
        collect(&o, token, effect->bias);
        mw_lookahead child = {index, o.node.hopeful, o.node.depth + 1, token,
                              .mass = effect->pending ? mass_of(&o, token) * exp(effect->bias) : 0};
        if (child.mass > negligible) {
            child.key = mw_key_after(o.node.key, &token, 1);
            MW_ALLOCATED(MW_PUSH(&b->nodes, child), work->error);
        }
    }
    return MW_OK;
}

static bool needs_row(const mw_boost *b, size_t index) {
    return b->nodes.at[index].depth < b->room;
}

/* Where the limit ends the text, it also ends the word. */
static mw_status open_node(mw_boost *b, size_t index) {
    size_t length = b->reader->length;
    mw_model_row *row = NULL;
    if (needs_row(b, index))
        MW_TRY(fetch_row(b, index, &row));
    b->spent += row != NULL;
    b->nodes.at[index].opened = true;
    read_up_to(b, index);
    mw_status status = MW_OK;
    if (row)
        status = take_in(b, index, row);
    else
        b->hopefuls.at[b->nodes.at[index].hopeful].extra +=
            b->nodes.at[index].mass * expm1(mw_phrases_cut_bias(b->reader, b->reader->length));
    mw_reader_back_to(b->reader, length);
    return status;
}

/* ---- Which to open ---- */

/* How much the draw could still change for a hopeful's sake, as a share of the best weight. */
static double doubt_of(const mw_boost *b, const mw_hopeful *hopeful, double best) {
    const mw_settings *settings = b->work->settings;
    double known = hopeful->weight + log1p(hopeful->extra) - best;
    double most = hopeful->weight + log1p(hopeful->extra + hopeful->open * expm1(b->gain)) - best;
    if (mw_takes_best(settings))
        return known < 0 && most > 0 ? 1 + most : 0;
    double temperature = fmax(settings->temperature, mw_cutoff_temperature(settings));
    return exp(fmin(most / temperature, 600)) - exp(known / temperature);
}

/* Returns the largest doubt, or 0 if all together are within the tolerance. */
static double survey(mw_boost *b) {
    mw_hopeful *all = b->hopefuls.at;
    double best = b->best, total = 0, largest = 0;
    for (size_t i = 0; i < b->hopefuls.count; i++) {
        all[i].open = 0;
        best = fmax(best, all[i].weight + log1p(all[i].extra));
    }
    for (size_t i = 0; i < b->nodes.count; i++)
        all[b->nodes.at[i].hopeful].open += b->nodes.at[i].opened ? 0 : b->nodes.at[i].mass;
    for (size_t i = 0; i < b->hopefuls.count; i++) {
        total += all[i].doubt = doubt_of(b, &all[i], best);
        largest = fmax(largest, all[i].doubt);
    }
    return total > b->work->settings->tolerance ? largest : 0;
}

static bool plan_round(mw_boost *b) {
    double budget = b->work->settings->budget, least = LIGHTEST * survey(b);
    bool spent = budget && (double)b->spent >= budget;
    for (size_t i = 0; least > 0 && i < b->nodes.count; i++) {
        const mw_lookahead *node = &b->nodes.at[i];
        const mw_hopeful *hopeful = &b->hopefuls.at[node->hopeful];
        if (!node->opened && hopeful->doubt >= least && (!spent || !needs_row(b, i)) &&
            !mw_heap_push(&b->round, hopeful->weight + log(node->mass), i))
            return false;
    }
    mw_heap_keep_best(&b->round, ROUND_NODES, log(LIGHTEST));
    return true;
}

mw_status mw_boost_run(mw_boost *b) {
    for (;;) {
        if (!b->round.count)
            MW_ALLOCATED(plan_round(b), b->work->error);
        if (!b->round.count)
            return MW_OK;
        if (b->nodes.count > MW_MAX_NODES)
            return mw_fail(b->work->error, MW_ERROR_LIMIT,
                           "phrase_bias looked ahead past %d nodes; set a budget", MW_MAX_NODES);
        mw_status status = open_node(b, b->round.at->item);
        for (size_t i = 1; status == MW_RUNNING && i < b->round.count; i++)
            if (needs_row(b, b->round.at[i].item))
                MW_TRY(fetch_row(b, b->round.at[i].item, NULL));
        MW_TRY(status);
        mw_heap_pop(&b->round);
    }
}
