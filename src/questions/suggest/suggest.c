/* The likeliest ways to finish the word, with bounds that prove their order. */
#include "questions/question.h"

#include "base/limits.h"
#include "questions/suggest/words.h"

typedef struct {
    mw_search search;
    mw_result *result;
    mw_words words;
    uint32_t ranked[MW_MAX_ALTERNATIVES];
    size_t count;
    mw_suggestion suggestions[MW_MAX_ALTERNATIVES];
    char texts[MW_MAX_ALTERNATIVES][MW_MAX_SUGGESTION_BYTES + 1];
} mw_suggesting;

/* Bounds the memory of a search without a budget, which then ends unproven. */
enum {
    MAX_WAITING = 1 << 21
};

/* Nodes down to this share of the one that is needed are opened in its pass. The bar rises as rows
 * come, so lighter ones may never be needed. */
#define LIGHTEST 0.1

/* What stands between the ranking so far and a proof. */
typedef struct {
    bool proven;
    double bar;     /* the last suggestion's lower bound; 0 while there are too few */
    size_t node;    /* the heaviest node whose row would help */
    double through; /* the heaviest string whose expansion would */
} proof_gap;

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
        return word->through + word->unopened;
    if (word->ended > 0 && word->ended >= bar && is_ranked(s, index))
        return word->length < MW_MAX_SUGGESTION_BYTES ? word->unopened : 0;
    return word->ended + word->unopened;
}

static void want_row(const mw_suggesting *s, mw_word *word, proof_gap *gap) {
    const mw_node *nodes = s->words.search->nodes.at;
    word->in_doubt = true;
    if (word->heaviest != MW_NO_NODE &&
        (gap->node == MW_NO_NODE || nodes[word->heaviest].weight > nodes[gap->node].weight))
        gap->node = word->heaviest;
}

static proof_gap find_gap(mw_suggesting *s, const mw_settings *settings) {
    mw_words_survey(&s->words);
    rank_words(s, (size_t)settings->count);
    mw_word *all = s->words.words.at;
    proof_gap gap = {.proven = true, .node = MW_NO_NODE};
    if (s->count == (size_t)settings->count)
        gap.bar = all[s->ranked[s->count - 1]].ended;
    for (size_t i = 0; i < s->count; i++) {
        mw_word *word = &all[s->ranked[i]];
        bool could_overtake = i > 0 && word->ended + word->unopened > all[s->ranked[i - 1]].ended;
        gap.proven &= !could_overtake;
        if (could_overtake || word->unopened > settings->tolerance)
            want_row(s, word, &gap);
    }
    for (uint32_t i = 0; i < s->words.words.count; i++) {
        if (rival_bound(s, i, gap.bar) <= gap.bar)
            continue;
        gap.proven = false;
        want_row(s, &all[i], &gap);
        if (!all[i].expanded)
            gap.through = fmax(gap.through, all[i].through);
    }
    return gap;
}

/* Expanding costs no row, so all strings of like weight go at once. */
static mw_status expand_rivals(mw_suggesting *s, double bar, double level) {
    for (uint32_t i = 0, count = (uint32_t)s->words.words.count; i < count; i++) {
        const mw_word *word = &s->words.words.at[i];
        if (!word->expanded && word->through >= level && word->through + word->unopened > bar)
            MW_TRY(mw_words_expand(&s->words, i));
    }
    return MW_OK;
}

static mw_status open_node(mw_words *words, size_t node, double least_guessed) {
    mw_status status = mw_words_open(words, node);
    if (status == MW_RUNNING)
        MW_TRY(mw_words_guess(words, least_guessed));
    return status;
}

static void report(mw_suggesting *s, mw_result *result) {
    const mw_word *all = s->words.words.at;
    mw_totals totals = mw_search_totals(s->words.search);
    double least = exp(totals.found - s->words.unit);
    double most = least + exp(totals.unopened - s->words.unit);
    for (size_t i = 0; i < s->count; i++) {
        const mw_word *word = &all[s->ranked[i]];
        s->suggestions[i] = (mw_suggestion){s->texts[i], word->length, fmin(word->ended / most, 1),
                                            fmin((word->ended + word->unopened) / least, 1)};
        for (; word->length; word = &all[word->parent])
            s->texts[i][word->length - 1] = (char)word->byte;
    }
    result->suggestions = s->suggestions;
    result->suggestion_count = s->count;
    result->unexplored = mw_unexplored(totals);
}

static mw_status run(void *state) {
    mw_suggesting *suggesting = state;
    mw_search *search = &suggesting->search;
    mw_result *result = suggesting->result;
    const mw_settings *settings = search->work->settings;
    mw_words *words = &suggesting->words;
    if (!words->search) {
        MW_TRY(mw_search_explore(search, settings->tolerance));
        MW_TRY(mw_words_begin(words, search));
    }
    for (;;) {
        proof_gap gap = find_gap(suggesting, settings);
        result->proven = gap.proven;
        bool spent = settings->budget && (double)search->spent >= settings->budget;
        /* With no rows left, only a string that could enter the ranking is worth a look. */
        double level = spent ? fmax(gap.bar, 1e-3) : 0;
        if (gap.node != MW_NO_NODE)
            level = LIGHTEST * mw_words_node_mass(words, gap.node);
        if (words->waiting.count > MAX_WAITING)
            break;
        if (gap.through > 0 && gap.through >= level)
            MW_TRY(expand_rivals(suggesting, gap.bar, fmax(level, gap.through / 2)));
        else if (gap.node != MW_NO_NODE)
            MW_TRY(open_node(words, gap.node, level));
        else
            break;
    }
    report(suggesting, result);
    mw_search_release(search);
    return MW_OK;
}

static mw_status set_up(const mw_workspace *work, const mw_request *request, mw_setup *setup) {
    MW_TRY(mw_prompt_read(work, request, MW_MAX_SUGGESTION_BYTES, &setup->prompt));
    return mw_prompt_build_rules(work, &setup->prompt, setup->own);
}

static void release_setup(void *rules) {
    mw_rules_release(rules);
}

static mw_status begin(void *state, const mw_start *start) {
    mw_suggesting *s = state;
    s->result = start->result;
    s->search = (mw_search){.work = start->work,
                            .prompt = &start->setup->prompt,
                            .how.ask = MW_ASK_EACH,
                            .goes_on = true,
                            .beyond = MW_MAX_SUGGESTION_BYTES};
    const mw_rules *rules = start->setup->own;
    MW_TRY(mw_phrases_open(rules->shunned, &s->words.bans, start->work->error));
    return mw_search_begin(&s->search);
}

static void release(void *state) {
    mw_suggesting *s = state;
    mw_words_release(&s->words);
    mw_search_release(&s->search);
}

const mw_question_type mw_suggest_question = {
    .name = "suggest",
    .honours = MW_PROMPT_SETTINGS "count ban match",
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS,
    .setup_size = sizeof(mw_rules),
    .release_setup = release_setup,
    .state_size = sizeof(mw_suggesting),
    .set_up = set_up,
    .begin = begin,
    .run = run,
    .release = release,
};
