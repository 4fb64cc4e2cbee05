/* Whether top-k, top-p and min-p keep a race's winner, judged from as few nodes as will tell. */
#include "search/race.h"

#include "search/explore.h"

/* Where a cover stands among those found, and how far unopened nodes could change that. Masses
 * are tempered, and relative to the best cover. */
typedef struct {
    double best;
    double rank, more_rank;     /* covers that come before it */
    double before, more_before; /* their mass */
    double total, more_total;   /* the mass that top-k leaves */
    double heaviest;            /* the bound on any cover not yet found */
} standing;

static void count_found(mw_search *search, mw_cover cover, double temperature, standing *s) {
    mw_candidates *list = &search->list;
    double own = search->nodes.at[cover.node].edited[cover.index];
    size_t id = cover.index;
    for (size_t i = 0; i < cover.node; i++)
        id += mw_cover_count(&search->nodes.at[i]);
    mw_candidates_weigh(list, temperature);
    s->best = list->top;
    for (size_t i = 0; i < list->count; i++)
        if (list->values[i] > own || (list->values[i] == own && (size_t)list->ids[i] < id)) {
            s->rank++;
            s->before += list->weights[i];
        }
    const mw_settings *settings = search->work->settings;
    if (settings->top_p < 1 && s->rank < settings->top_k) {
        mw_candidates_keep_top(list, (size_t)settings->top_k);
        mw_candidates_weigh(list, temperature);
    }
    s->total = list->total;
}

/* The covers under a node weigh at most `bound` together. So at most exp(bound - own) of them can
 * match the cover's weight, and none if the bound is below it. Tempered, they still sum to at most
 * the tempered bound, because x^(1/T) + y^(1/T) <= (x + y)^(1/T) for T <= 1. */
static void count_unopened(const mw_search *search, double own, double temperature, standing *s) {
    for (size_t i = 0; i < search->nodes.count; i++) {
        if (search->nodes.at[i].opened)
            continue;
        double bound = search->nodes.at[i].weight + search->gain;
        double mass = exp((bound - s->best) / temperature);
        s->heaviest = fmax(s->heaviest, bound);
        s->more_total += mass;
        if (bound >= own) {
            s->more_rank += floor(exp(bound - own));
            s->more_before += mass;
        }
    }
}

/* More covers can only push this one back, and raise the best that min-p compares it with. Top-p
 * drops a cover once those before it hold the share p; that is hardest to show if all unopened mass
 * ranks behind it. The first cover is always kept. */
static bool is_surely_out(const mw_settings *settings, standing s, double own, double margin) {
    return (settings->top_k && s.rank >= settings->top_k) || own < s.best + margin ||
           (settings->top_p < 1 && s.rank &&
            s.before >= settings->top_p * (s.total + s.more_total));
}

/* The opposite case: every unopened cover that could rank before this one does so, one is as heavy
 * as `heaviest`, and the total, which can only grow, is no more than what was found. */
static bool is_surely_in(const mw_settings *settings, standing s, double own, double margin) {
    return (!settings->top_k || s.rank + s.more_rank < settings->top_k) &&
           own >= s.heaviest + margin &&
           (settings->top_p == 1 || s.rank + s.more_rank == 0 ||
            s.before + s.more_before < settings->top_p * s.total);
}

mw_status mw_cover_is_kept(mw_search *search, mw_cover cover, bool *kept) {
    const mw_settings *settings = search->work->settings;
    double temperature = mw_cutoff_temperature(settings);
    double own = search->nodes.at[cover.node].edited[cover.index];
    double margin = temperature * log(settings->min_p);
    for (;;) {
        standing s = {.heaviest = -INFINITY};
        MW_TRY(mw_search_list(search, true));
        count_found(search, cover, temperature, &s);
        standing found_only = s;
        count_unopened(search, own, temperature, &s);
        *kept = !is_surely_out(settings, s, own, margin);
        if (!*kept || is_surely_in(settings, s, own, margin))
            return MW_OK;
        size_t node = mw_search_heaviest(search, -INFINITY);
        if (node == MW_NO_NODE) {
            search->skipped |= s.more_total > 0;
            *kept = !is_surely_out(settings, found_only, own, margin);
            return MW_OK;
        }
        MW_TRY(mw_search_open(search, node));
    }
}
