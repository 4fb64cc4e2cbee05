#include "rules/endings.h"

#include "text/characters.h"

void mw_merge_text_endings(const mw_work *work, const uint32_t *mask, mw_logits logits) {
    double top = -INFINITY, sum = 0;
    size_t best = 0;
    bool refuses_text = false;
    for (size_t id = 0; id < logits.count; id++) {
        double logit = mw_logit(logits, id);
        if (mw_mask_has(mask, id) || logit == -INFINITY)
            continue;
        bool is_text = mw_spelled_length(work->vocab, (mw_token)id) > 0;
        refuses_text = refuses_text || (is_text && !mw_is_end(work, (mw_token)id));
        if (logit > top && (is_text || mw_is_end(work, (mw_token)id))) {
            top = logit;
            best = id;
        }
    }
    for (size_t id = 0; refuses_text && id < logits.count; id++) {
        if (mw_mask_has(mask, id))
            continue;
        sum += top < INFINITY ? exp(mw_logit(logits, id) - top) : 1;
        mw_set_logit(logits, id, -INFINITY);
    }
    if (refuses_text)
        mw_set_logit(logits, best, top + log(sum));
}

/* ---- Finding the tokens that end a value ---- */

/* How many bytes lead up to and with the first closing quote or bracket after `from`; 0 for none.
 */
static size_t next_closer(mw_in_json json, mw_text text, size_t from) {
    for (size_t at = 0; at < text.length; at++) {
        bool was_inside = json.inside;
        json = mw_in_json_after(json, text.bytes[at]);
        bool is_bracket = text.bytes[at] == ']' || text.bytes[at] == '}';
        if (at >= from && !json.inside && (was_inside || is_bracket))
            return at + 1;
    }
    return 0;
}

static bool is_after_digit(const mw_value_endings *e) {
    const mw_bytes *text = &e->sequence->text;
    return !e->json.inside && text->count && text->at[text->count - 1] >= '0' &&
           text->at[text->count - 1] <= '9';
}

static bool ends_value(const mw_value_endings *e, mw_text text) {
    if (!is_after_digit(e))
        return next_closer(e->json, text, 0) > 0;
    return text.length && (*text.bytes == ',' || *text.bytes == ']' || *text.bytes == '}');
}

static double mass_of(const mw_value_endings *e) {
    return mw_logits_mass(&e->sequence->work->sampler->loops, e->next.weights);
}

bool mw_note_value_endings(mw_value_endings *e) {
    const mw_vocab *vocab = e->sequence->work->vocab;
    const mw_json_marks *marks = &e->sequence->constraints->marks;
    e->all.count = 0;
    for (size_t i = 0; i < marks->count; i++) {
        size_t position = marks->at[i];
        if (position < e->next.range.begin || position >= e->next.range.end)
            continue;
        mw_value_ending own = {.text = mw_new_text(vocab, vocab->sorted[position], e->next.typed),
                               .index = mw_weight_index(vocab, e->next, position)};
        own.weight = mw_logit(e->next.weights, own.index);
        if (isfinite(own.weight) && ends_value(e, own.text) && !MW_PUSH(&e->all, own))
            return false;
    }
    e->mass = e->all.count && is_after_digit(e) ? mass_of(e) : NAN;
    return true;
}

/* ---- Merging them ---- */

/* Tokens that agree up to a closer say one thing so far, such as `."` for `.",` and `."}`. Such
 * groups lie within each other, as `"]` does in `"`. */
typedef struct {
    mw_range range;
    size_t shared; /* bytes */
} group;

/* These are logs. */
typedef struct {
    double all;     /* of its tokens as the model weighed them */
    double allowed; /* as a draw would weigh those that are allowed: by their sum, or their best */
} group_mass;

static group group_at(const mw_value_endings *e, group outer, size_t first) {
    mw_text own = e->all.at[first].text;
    group found = {{first, first + 1}, next_closer(e->json, own, outer.shared)};
    for (; found.shared && found.range.end < outer.range.end; found.range.end++) {
        mw_text other = e->all.at[found.range.end].text;
        if (other.length < found.shared || memcmp(other.bytes, own.bytes, found.shared) != 0)
            break;
    }
    return found;
}

/* Scales the allowed tokens until they weigh as much as all did. */
static group_mass fill_up(mw_value_endings *e, group g, group_mass mass) {
    if (mass.allowed == -INFINITY || !isfinite(mass.all))
        return mass;
    for (size_t i = g.range.begin; i < g.range.end; i++)
        e->all.at[i].weight += mass.all - mass.allowed;
    return (group_mass){mass.all, mass.all};
}

static group_mass merge_within(mw_value_endings *e, group outer) {
    bool takes_best = mw_takes_best(e->sequence->work->settings);
    group_mass mass = {-INFINITY, -INFINITY};
    for (size_t first = outer.range.begin; first < outer.range.end;) {
        group inner = group_at(e, outer, first);
        const mw_value_ending *lone = &e->all.at[first];
        group_mass own = {lone->weight, lone->is_allowed ? lone->weight : -INFINITY};
        if (inner.shared)
            own = fill_up(e, inner, merge_within(e, inner));
        mass.all = mw_log_add(mass.all, own.all);
        mass.allowed =
            takes_best ? fmax(mass.allowed, own.allowed) : mw_log_add(mass.allowed, own.allowed);
        first = inner.range.end;
    }
    return mass;
}

/* A vocabulary may have `%",` and neither `%"` nor `%"}`. Then `%` is the way to say it. */
static void give_to_start(const mw_value_endings *e, mw_text text, double mass) {
    if (e->next.typed || mw_reader_reach(e->reader, text) < text.length)
        return;
    while (--text.length) {
        mw_token start = mw_vocab_find(e->sequence->work->vocab, text.bytes, text.length);
        double own = start == MW_NO_TOKEN ? -INFINITY : mw_logit(e->next.weights, (size_t)start);
        if (own > -INFINITY) {
            mw_set_logit(e->next.weights, (size_t)start, mw_log_add(own, mass));
            return;
        }
    }
}

static void merge_closers(mw_value_endings *e, group all) {
    const double negligible =
        12; /* under the best token; reading it would cost more than it is worth */
    double least = mw_logits_max(&e->sequence->work->sampler->loops, e->next.weights) - negligible;
    for (size_t first = 0; first < all.range.end;) {
        group own = group_at(e, all, first);
        group_mass mass = fill_up(e, own, merge_within(e, own));
        if (mass.allowed == -INFINITY && mass.all > least)
            give_to_start(e, mw_part(e->all.at[first].text, 0, own.shared), mass.all);
        first = own.range.end;
    }
}

/* Whatever does not go on with a number ends it. The row now holds only what does. */
static void merge_after_number(mw_value_endings *e, group all) {
    group_mass mass = merge_within(e, all);
    mass.all = fmax(mass.all, e->mass + log1p(-fmin(exp(mass_of(e) - e->mass), 1)));
    fill_up(e, all, mass);
}

void mw_merge_value_endings(mw_value_endings *e) {
    group all = {{0, e->all.count}, 0};
    if (!e->all.count)
        return;
    for (mw_value_ending *each = e->all.at; each < e->all.at + e->all.count; each++) {
        each->is_allowed = mw_logit(e->next.weights, each->index) > -INFINITY;
        mw_set_logit(e->next.weights, each->index, -INFINITY);
    }
    if (is_after_digit(e))
        merge_after_number(e, all);
    else
        merge_closers(e, all);
    for (const mw_value_ending *each = e->all.at; each < e->all.at + e->all.count; each++)
        if (each->is_allowed)
            mw_set_logit(e->next.weights, each->index, each->weight);
}
