/* Phrases with a bias over 0. A phrase should gain as a whole, and no piece of it alone. So a token
 * that opens or continues a match has its weight multiplied by the factor that it can expect:
 *
 *     1 + extra = 1 + sum over later tokens t of P(the path to t) * F * (exp(bias of t) - 1)
 *
 * where F is the factor of the phrases completed before t. The paths are searched best first, and
 * only from tokens that could change the draw. What stays unresolved gains nothing. */
#include "rules/sequence.h"
#include "search/explore.h"
#include "search/lookahead.h"

/* A token after which a match is under way. */
typedef struct {
    size_t node;       /* in the look-ahead, where its weight is the token's */
    mw_cover position; /* in a row, the index is the token */
    uint32_t typed;
    double extra;       /* as far as it is known */
    double open, doubt; /* set by the survey */
} opener;

typedef struct {
    mw_sequence *sequence;
    mw_reader reader;
    size_t raised_search; /* the sequence's `restarts` when its covers were raised */

    mw_prompt path;     /* borrows the sequence's, and has no tail */
    mw_lookahead ahead; /* a node's place is its opener's index plus 1 */
    MW_ARRAY(opener) openers;
    size_t room;
    double best, least_doubt;
} favour;

static opener *opener_of(const favour *f, size_t node) {
    return &f->openers.at[f->ahead.search.nodes.at[node].position - 1];
}

static double weight_of(const favour *f, size_t node) {
    return f->ahead.search.nodes.at[node].weight;
}

/* ---- Looking ahead ---- */

/* Reads the text from the cursor or the row to a node, and returns how many steps that is. */
static size_t read_up_to(favour *f, size_t index) {
    const mw_node *node = &f->ahead.search.nodes.at[index];
    const opener *first = opener_of(f, index);
    size_t steps = index == first->node ? 0 : read_up_to(f, node->parent);
    mw_text text =
        mw_new_text(f->sequence->work->vocab, node->token, index == first->node ? first->typed : 0);
    mw_reader_read(&f->reader, text);
    return steps + (text.length > 0);
}

static double end_bias(const favour *f) {
    return mw_phrases_cut_bias(&f->reader, f->reader.length);
}

/* Where the limit on tokens ends the text, it also ends the word, and no row is needed. */
static void settle_at_limit(favour *f, size_t node) {
    opener *first = opener_of(f, node);
    if (read_up_to(f, node) >= f->room) {
        first->extra += exp(weight_of(f, node) - weight_of(f, first->node)) * expm1(end_bias(f));
        f->ahead.search.nodes.at[node].opened = true;
    }
    mw_reader_back_to(&f->reader, f->sequence->text.count);
}

static mw_status take_in(void *goal, size_t node) {
    favour *f = goal;
    const mw_work *work = f->sequence->work;
    mw_search *search = &f->ahead.search;
    opener *first = opener_of(f, node);
    const double *weights = search->nodes.at[node].raw;
    double unit = weight_of(f, first->node);
    double negligible = log(1e-4 * work->settings->tolerance) - mw_phrases_gain(&f->reader);
    bool is_last = read_up_to(f, node) + 1 >= f->room;
    double at_end = expm1(end_bias(f));
    const mw_effects *effects =
        mw_phrases_effects(&f->reader, work->vocab, mw_whole_vocab(work->vocab), 0);
    mw_reader_back_to(&f->reader, f->sequence->text.count);
    MW_ALLOCATED(effects, work->error);
    for (size_t position = 0; at_end && position < work->vocab->size; position++)
        if (mw_is_end(work, work->vocab->sorted[position]))
            first->extra += exp(weights[position] - unit) * at_end;
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_token token = work->vocab->sorted[effect->position];
        double weight = weights[effect->position] + effect->bias;
        if (mw_is_end(work, token))
            continue;
        first->extra += exp(weights[effect->position] - unit) * expm1(effect->bias);
        if (!effect->pending || weight - unit <= negligible)
            continue;
        MW_TRY(mw_search_extend(search, node, token, weight, search->nodes.at[node].position));
        if (is_last)
            settle_at_limit(f, search->nodes.count - 1);
    }
    mw_search_drop_covers(search, node);
    return MW_OK;
}

/* How much the draw could still change for an opener's sake, as a share of the best weight. At
 * most, all its unopened nodes lead to the largest bias. */
static double doubt_of(const favour *f, const opener *o, double best) {
    const mw_settings *settings = f->sequence->work->settings;
    double weight = weight_of(f, o->node) - best, known = weight + log1p(o->extra);
    double most = weight + log1p(o->extra + o->open * expm1(mw_phrases_gain(&f->reader)));
    if (mw_takes_best(settings))
        return known < 0 && most > 0 ? 1 + most : 0;
    double temperature = fmax(settings->temperature, mw_cutoff_temperature(settings));
    return exp(fmin(most / temperature, 600)) - exp(known / temperature);
}

static mw_status survey(void *goal, bool *is_enough) {
    favour *f = goal;
    const mw_search *search = &f->ahead.search;
    double best = f->best, total = 0, largest = 0;
    for (opener *o = f->openers.at; o < f->openers.at + f->openers.count; o++) {
        o->open = 0;
        best = fmax(best, weight_of(f, o->node) + log1p(o->extra));
    }
    for (size_t i = 0; i < search->nodes.count; i++)
        if (search->nodes.at[i].position && !search->nodes.at[i].opened)
            opener_of(f, i)->open += exp(weight_of(f, i) - weight_of(f, opener_of(f, i)->node));
    for (opener *o = f->openers.at; o < f->openers.at + f->openers.count; o++) {
        total += o->doubt = doubt_of(f, o, best);
        largest = fmax(largest, o->doubt);
    }
    f->least_doubt = f->ahead.goal->lightest * largest;
    *is_enough = total <= search->work->settings->tolerance;
    return MW_OK;
}

static mw_help helps(const void *goal, size_t node) {
    const favour *f = goal;
    bool in_doubt =
        f->ahead.search.nodes.at[node].position && opener_of(f, node)->doubt >= f->least_doubt;
    return in_doubt ? MW_MAY_HELP : MW_NO_HELP;
}

static const mw_goal GOAL = {
    .round_nodes = 12, .lightest = 0.1, .take_in = take_in, .survey = survey, .helps = helps};

/* ---- Raising a row, or covers ---- */

static mw_status begin_looking(favour *f, size_t room) {
    const mw_sequence *s = f->sequence;
    f->path = (mw_prompt){.ids = s->path, .trunk = s->path.count, .tail.at = ""};
    f->ahead.search = (mw_search){.work = s->work, .prompt = &f->path};
    f->openers.count = 0;
    f->room = room;
    f->best = -INFINITY;
    return mw_lookahead_begin(&f->ahead, &GOAL, f);
}

/* Adds the bias of the phrases that each token completes. Those that open a match join the
 * look-ahead, unless `parent` is MW_NO_NODE. */
static mw_status add_effects(favour *f, mw_next_tokens next, size_t parent) {
    mw_sequence *s = f->sequence;
    const mw_vocab *vocab = s->work->vocab;
    mw_search *search = &f->ahead.search;
    const mw_effects *effects = mw_phrases_effects(&f->reader, vocab, next.range, next.typed);
    MW_ALLOCATED(effects, s->work->error);
    for (const mw_effect *effect = effects->at; effect < effects->at + effects->count; effect++) {
        mw_choice choice = {vocab->sorted[effect->position], (uint32_t)next.typed, 0};
        size_t index = mw_weight_index(vocab, next, effect->position);
        if (mw_logit(next.weights, index) == -INFINITY || mw_writes_nothing(s, choice))
            continue;
        mw_add_to_logit(next.weights, index, effect->bias);
        s->cover_draw.raised |= next.typed && effect->bias > 0;
        if (parent == MW_NO_NODE || !effect->pending || isinf(mw_logit(next.weights, index)))
            continue;
        opener added = {search->nodes.count, {parent, index}, .typed = choice.typed};
        MW_ALLOCATED(MW_PUSH(&f->openers, added), s->work->error);
        MW_TRY(mw_search_extend(search, parent, choice.token, mw_logit(next.weights, index),
                                f->openers.count));
        if (f->room <= 1)
            settle_at_limit(f, added.node);
    }
    return MW_OK;
}

static mw_status raise_row(void *state, mw_sequence *s, mw_next_tokens *next) {
    favour *f = state;
    bool begins = !f->ahead.goal;
    double at_end = end_bias(f);
    if (next->typed) /* covers are raised all together */
        return MW_OK;
    if (begins)
        MW_TRY(begin_looking(f, mw_room(s)));
    for (size_t id = 0; at_end && id < next->weights.count; id++)
        if (mw_logit(next->weights, id) > -INFINITY &&
            mw_writes_nothing(s, (mw_choice){.token = (mw_token)id}))
            mw_add_to_logit(next->weights, id, at_end);
    MW_TRY(add_effects(f, *next, begins ? 0 : MW_NO_NODE));
    f->best = mw_logits_max(&s->work->sampler->loops, next->weights);
    if (begins && isfinite(f->best))
        MW_TRY(mw_lookahead_run(&f->ahead));
    for (const opener *o = f->openers.at; o < f->openers.at + f->openers.count; o++)
        mw_add_to_logit(next->weights, o->position.index, log1p(o->extra));
    mw_lookahead_release(&f->ahead);
    return MW_OK;
}

/* The look-ahead starts with a copy of the prompt's nodes, so that they have the same numbers. */
static mw_status add_covers(favour *f, mw_sequence *s) {
    mw_search *search = &s->search;
    double gain = search->gain + mw_phrases_gain(&f->reader);
    size_t context = s->work->engine->context;
    size_t room = context - MW_MIN(s->path.count + s->typed, context);
    MW_TRY(mw_search_explore(search, s->work->settings->tolerance * exp(-gain)));
    MW_TRY(mw_rules_edit_covers(s, search));
    MW_TRY(begin_looking(f, MW_MIN(room, mw_room(s))));
    for (const mw_node *node = search->nodes.at + 1; node < search->nodes.at + search->nodes.count;
         node++)
        MW_TRY(mw_search_extend(&f->ahead.search, node->parent, node->token, node->weight, 0));
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        if (!mw_cover_count(node))
            continue;
        MW_TRY(add_effects(f, mw_covers_of(search, i), i));
        mw_search_edited(search, i);
        f->best = fmax(f->best, node->best);
    }
    return MW_OK;
}

static mw_status raise_covers(favour *f, mw_sequence *s) {
    mw_search *search = &s->search;
    if (!f->ahead.goal)
        MW_TRY(add_covers(f, s));
    MW_TRY(mw_lookahead_run(&f->ahead));
    for (const opener *o = f->openers.at; o < f->openers.at + f->openers.count; o++) {
        search->nodes.at[o->position.node].edited[o->position.index] += log1p(o->extra);
        s->cover_draw.raised |= o->extra > 0;
    }
    for (size_t node = 0; node < search->nodes.count; node++)
        if (mw_cover_count(&search->nodes.at[node]))
            mw_search_edited(search, node);
    mw_lookahead_release(&f->ahead);
    f->raised_search = s->restarts;
    return MW_OK;
}

/* ---- The rule ---- */

static mw_status set_up(const mw_work *work, const mw_prompt *prompt, void **shared) {
    mw_phrases *phrases = NULL;
    mw_status status = mw_build_phrases(work, prompt, MW_FAVOURED, &phrases);
    *shared = phrases;
    return status;
}

static void free_shared(void *phrases) {
    mw_phrases_free(phrases);
}

static mw_status begin(void *state, void *phrases, mw_sequence *s) {
    favour *f = state;
    f->sequence = s;
    s->row_users++;
    return mw_phrases_open(phrases, &f->reader, s->work->error);
}

static void release(void *state) {
    favour *f = state;
    mw_reader_close(&f->reader);
    mw_lookahead_release(&f->ahead);
    free(f->openers.at);
}

static mw_status follow(void *state, mw_sequence *s) {
    favour *f = state;
    mw_catch_up(&f->reader, s);
    mw_phrases_pass_boundary(&f->reader);
    MW_ALLOCATED(mw_phrases_are_sound(&f->reader), s->work->error);
    return MW_OK;
}

/* A row's look-ahead ends before the row is fetched again, since it may be dropped meanwhile. */
static mw_status prepare(void *state, mw_sequence *s) {
    favour *f = state;
    if (s->typed && !s->is_complete && f->raised_search != s->restarts && mw_room(s))
        return raise_covers(f, s);
    return f->ahead.goal ? mw_lookahead_run(&f->ahead) : MW_OK;
}

static double weigh(void *state, const mw_sequence *s, mw_option option) {
    (void)s;
    return mw_phrases_weigh(&((favour *)state)->reader, option.text);
}

const mw_rule mw_favour_rule = {.state_size = sizeof(favour),
                                .set_up = set_up,
                                .free_shared = free_shared,
                                .begin = begin,
                                .release = release,
                                .follow = follow,
                                .prepare = prepare,
                                .raise = raise_row,
                                .weigh = weigh};
