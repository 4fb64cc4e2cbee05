#include "prefix/suggest.h"

/* Bounds the memory of a search without a budget, which then ends unproven. */
enum {
    MAX_STRANDS = 1 << 21
};

/* What stands between the ranking so far and a proof. */
typedef struct {
    bool proven;
    double bar;     /* the last suggestion's lower bound; 0 while there are too few */
    size_t node;    /* the heaviest node whose row would help */
    double through; /* the heaviest string whose expansion would */
} doubt;

static void rank_words(mw_suggesting *s, size_t wanted) {
    const mw_word *all = s->words.words.at;
    s->count = 0;
    for (uint32_t word = 0; word < s->words.words.count; word++) {
        double bar = s->count == wanted ? all[s->ranked[wanted - 1]].ended : 0;
        if (all[word].ended <= bar)
            continue;
        s->count += s->count < wanted;
        size_t i = s->count - 1;
        for (; i > 0 && all[s->ranked[i - 1]].ended < all[word].ended; i--)
            s->ranked[i] = s->ranked[i - 1];
        s->ranked[i] = word;
    }
}

static bool is_ranked(const mw_suggesting *s, uint32_t word) {
    for (size_t i = 0; i < s->count; i++)
        if (s->ranked[i] == word)
            return true;
    return false;
}

/* The most that any unranked suggestion at or under this string could weigh, leaving aside the
 * string's children, which speak for themselves. */
static double rival_bound(const mw_suggesting *s, uint32_t index, double bar) {
    const mw_word *word = &s->words.words.at[index];
    if (!word->expanded)
        return word->through + word->slack;
    if (word->ended > 0 && word->ended >= bar && is_ranked(s, index))
        return word->length < MW_MAX_SUGGESTION_BYTES ? word->slack : 0;
    return word->ended + word->slack;
}

static void want_row(const mw_suggesting *s, const mw_word *word, doubt *d) {
    const mw_node *nodes = s->words.search->nodes.at;
    if (word->heaviest != MW_NO_NODE &&
        (d->node == MW_NO_NODE || nodes[word->heaviest].weight > nodes[d->node].weight))
        d->node = word->heaviest;
}

static doubt find_doubt(mw_suggesting *s, const mw_settings *settings) {
    mw_words_survey(&s->words);
    rank_words(s, (size_t)settings->count);
    const mw_word *all = s->words.words.at;
    doubt d = {.proven = true, .node = MW_NO_NODE};
    if (s->count == (size_t)settings->count)
        d.bar = all[s->ranked[s->count - 1]].ended;
    for (size_t i = 0; i < s->count; i++) {
        const mw_word *word = &all[s->ranked[i]];
        bool could_overtake = i > 0 && word->ended + word->slack > all[s->ranked[i - 1]].ended;
        d.proven &= !could_overtake;
        if (could_overtake || word->slack > settings->tolerance)
            want_row(s, word, &d);
    }
    for (uint32_t i = 0; i < s->words.words.count; i++) {
        if (rival_bound(s, i, d.bar) <= d.bar)
            continue;
        d.proven = false;
        want_row(s, &all[i], &d);
        if (!all[i].expanded)
            d.through = fmax(d.through, all[i].through);
    }
    return d;
}

/* Expanding costs no row, so all strings of like weight go at once. */
static mw_status expand_rivals(mw_suggesting *s, double bar, double level) {
    for (uint32_t i = 0, count = (uint32_t)s->words.words.count; i < count; i++) {
        const mw_word *word = &s->words.words.at[i];
        if (!word->expanded && word->through >= level && word->through + word->slack > bar)
            MW_TRY(mw_words_expand(&s->words, i));
    }
    return MW_OK;
}

static void report(mw_suggesting *s, mw_result *result) {
    const mw_word *all = s->words.words.at;
    mw_totals totals = mw_search_totals(s->words.search);
    double least = exp(totals.found - s->words.unit);
    double most = least + exp(totals.unopened - s->words.unit);
    for (size_t i = 0; i < s->count; i++) {
        const mw_word *word = &all[s->ranked[i]];
        s->suggestions[i] = (mw_suggestion){s->texts[i], word->length, fmin(word->ended / most, 1),
                                            fmin((word->ended + word->slack) / least, 1)};
        for (; word->length; word = &all[word->parent])
            s->texts[i][word->length - 1] = (char)word->byte;
    }
    result->suggestions = s->suggestions;
    result->suggestion_count = s->count;
    result->unexplored = mw_unexplored(totals);
}

mw_status mw_suggest_run(mw_suggesting *suggesting, mw_search *search, mw_result *result) {
    const mw_settings *settings = search->inquiry->settings;
    mw_words *words = &suggesting->words;
    if (!words->search) {
        MW_TRY(mw_search_explore(search, settings->tolerance));
        MW_TRY(mw_words_begin(words, search));
    }
    for (;;) {
        doubt d = find_doubt(suggesting, settings);
        result->proven = d.proven;
        bool spent = settings->budget && (double)search->spent >= settings->budget;
        /* With no rows left, only a string that could enter the ranking is worth a look. */
        double level = d.node != MW_NO_NODE ? mw_words_node_mass(words, d.node)
                       : spent              ? fmax(d.bar, 1e-3)
                                            : 0;
        if (words->strands.count > MAX_STRANDS)
            break;
        if (d.through > 0 && d.through >= level)
            MW_TRY(expand_rivals(suggesting, d.bar, fmax(level, d.through / 2)));
        else if (d.node != MW_NO_NODE)
            MW_TRY(mw_words_open(words, d.node));
        else
            break;
    }
    report(suggesting, result);
    return MW_OK;
}
