#include "truth.h"

static void extend(const table *t, outcome so_far, const char *rest, outcomes *found) {
    double logprobs[TABLE_TOKENS];
    table_logprobs(t, so_far.path, so_far.length, logprobs);
    for (mw_token id = 0; id < (mw_token)t->size; id++) {
        mw_piece piece = t->pieces[id];
        size_t typed = MW_MIN(piece.length, strlen(rest));
        if (logprobs[id] == -INFINITY ||
            (*rest && (piece.kind != MW_TOKEN_TEXT || memcmp(piece.bytes, rest, typed) != 0)))
            continue;
        outcome next = so_far;
        next.path[next.length++] = id;
        next.cover += *rest != '\0';
        next.probability *= exp(logprobs[id]);
        if (piece.kind == MW_TOKEN_TEXT) {
            memcpy(next.text + strlen(next.text), piece.bytes + typed, piece.length - typed);
            extend(t, next, rest + typed, found);
        } else if (MW_PUSH(&found->all, next)) {
            found->total += next.probability;
        }
    }
}

outcomes enumerate(const table *t, const mw_token *trunk, size_t length, const char *tail) {
    outcomes found = {0};
    outcome start = {.length = length, .cover = length, .probability = 1};
    memcpy(start.path, trunk, length * sizeof *trunk);
    extend(t, start, tail, &found);
    return found;
}

double next_byte_error(const outcomes *truth, const double *probabilities) {
    double expected[257] = {0}, error = 0;
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++)
        expected[*o->text ? (unsigned char)*o->text : 256] += o->probability / truth->total;
    for (size_t i = 0; i < MW_COUNT(expected); i++)
        error += fabs(expected[i] - probabilities[i]) / 2;
    return error;
}

typedef struct {
    double key;
    size_t id;
} entry;

static int highest_first(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? 1 : -1) : (a->id > b->id) - (a->id < b->id);
}

typedef struct {
    double *logits, *p;
    entry *order;
    size_t count;
    double best, entropy;
} row;

static void softmax(row *r, double temperature) {
    double top = -INFINITY, total = 0;
    for (size_t i = 0; i < r->count; i++)
        top = fmax(top, r->logits[i]);
    for (size_t i = 0; i < r->count; i++)
        total += r->p[i] = exp((r->logits[i] - top) / temperature);
    r->best = 1 / total;
    r->entropy = 0;
    for (size_t i = 0; i < r->count; i++) {
        r->p[i] /= total;
        r->entropy -= r->p[i] ? r->p[i] * log(r->p[i]) : 0;
    }
}

/* Keeps the first tokens in order, until there are k of them or they have the mass. */
static void keep_first(row *r, double temperature, bool typical, double k, double mass) {
    softmax(r, temperature);
    for (size_t i = 0; i < r->count; i++)
        r->order[i] = (entry){typical ? -fabs(-log(r->p[i]) - r->entropy) : r->logits[i], i};
    qsort(r->order, r->count, sizeof *r->order, highest_first);
    double sum = 0;
    for (size_t i = 0; i < r->count; i++) {
        if (i && ((k && (double)i >= k) || (mass < 1 && sum >= mass)))
            r->logits[r->order[i].id] = -INFINITY;
        sum += r->p[r->order[i].id];
    }
}

static void drop_under(row *r, double floor) {
    for (size_t i = 0; i < r->count; i++)
        if (r->p[i] < fmin(floor, r->best))
            r->logits[i] = -INFINITY;
}

void filter_by_sorting(const mw_settings *settings, double *values, size_t count) {
    row r = {malloc(count * sizeof(double)), values, malloc(count * sizeof(entry)), .count = count};
    if (!r.logits || !r.order)
        abort();
    memcpy(r.logits, values, count * sizeof(double));
    double temperature = mw_settings_get(settings, "temperature"),
           eta = mw_settings_get(settings, "eta_cutoff");
    bool last = mw_settings_get(settings, "temperature_last") != 0;
    double early = last || !temperature ? 1 : temperature,
           typical = mw_settings_get(settings, "typical_p");
    keep_first(&r, early, false, temperature ? mw_settings_get(settings, "top_k") : 1, 1);
    keep_first(&r, early, true, 0, last ? typical : 1);
    keep_first(&r, early, false, 0, mw_settings_get(settings, "top_p"));
    softmax(&r, early);
    drop_under(&r, r.best * mw_settings_get(settings, "min_p"));
    keep_first(&r, early, true, 0, last ? 1 : typical);
    softmax(&r, early);
    drop_under(&r, mw_settings_get(settings, "epsilon_cutoff"));
    softmax(&r, early);
    drop_under(&r, fmin(eta, sqrt(eta) * exp(-r.entropy)));
    softmax(&r, temperature ? temperature : 1);
    free(r.logits);
    free(r.order);
}

bool passes_chi_square(const double *probabilities, const double *counts, size_t bins) {
    double draws = 0, statistic = 0, freedom = 0, expected = 0, observed = 0;
    for (size_t i = 0; i < bins; i++)
        draws += counts[i];
    for (size_t i = 0; i < bins; i++) { /* a rare bin is pooled with the next */
        if (counts[i] && !probabilities[i])
            return false;
        observed += counts[i];
        if ((expected += draws * probabilities[i]) >= 10) {
            statistic += (observed - expected) * (observed - expected) / expected;
            observed = expected = 0;
            freedom++;
        }
    }
    /* Wilson and Hilferty's approximation. */
    double variance = 2 / (9 * freedom);
    return freedom && (cbrt(statistic / freedom) - 1 + variance) / sqrt(variance) < 4.5;
}
