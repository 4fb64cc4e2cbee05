/* Every cut-off, in double precision and linear time, on a list of tokens or of covers. */
#ifndef MW_CANDIDATES_H
#define MW_CANDIDATES_H

#include "sample/loops.h"
#include "sample/random.h"
#include "settings/settings.h"

typedef struct {
    double key, weight;
    size_t position;
} mw_ranked;

/* Cut-offs keep the list's order, and among equal values prefer the earlier entry. */
typedef struct {
    const mw_row_loops *loops;
    double *values; /* finite logits or log weights */
    int32_t *ids;
    size_t count, capacity;
    double *weights; /* after mw_candidates_weigh: relative to `top`, summing to `total` */
    double top, total;
    mw_ranked *scratch;
} mw_candidates;

/* Empties the list and makes room. */
bool mw_candidates_reserve(mw_candidates *list, size_t capacity);
void mw_candidates_release(mw_candidates *list);

static inline void mw_candidates_add(mw_candidates *list, int32_t id, double value) {
    if (value > -INFINITY) {
        list->ids[list->count] = id;
        list->values[list->count++] = value;
    }
}

/* These need a list that is not empty, and never leave it so. */
size_t mw_candidates_best(const mw_candidates *list);
void mw_candidates_weigh(mw_candidates *list, double temperature);
void mw_candidates_keep_top(mw_candidates *list, size_t k);
/* Keeps the top few and sorts them, best first. */
void mw_candidates_rank(mw_candidates *list, size_t k);
void mw_candidates_cut(mw_candidates *list, const mw_settings *settings);
/* Leaves the weights with which the settings draw. */
void mw_candidates_temper(mw_candidates *list, const mw_settings *settings);
/* That, and draws an id by them. */
int32_t mw_candidates_draw(mw_candidates *list, const mw_settings *settings, mw_random *random);
/* After tempering: the log-probability of each of `count` ids, and -INFINITY for those not listed.
 */
void mw_candidates_spread(const mw_candidates *list, const mw_settings *settings, double *logprobs,
                          size_t count);

/* The log of an entry's weight, which does not underflow. */
static inline double mw_candidates_log_weight(const mw_candidates *list,
                                              const mw_settings *settings, size_t i) {
    if (mw_is_greedy(settings) || mw_has_xtc(settings))
        return log(list->weights[i]);
    return (list->values[i] - list->top) / settings->temperature;
}

/* The position at which running weights pass `target`; `count` if they never do. */
size_t mw_find_by_weight(const double *weights, size_t count, double target);
/* A position, in proportion to weights that sum to `total`. */
size_t mw_draw_by_weight(const double *weights, size_t count, double total, mw_random *random);

#endif
