/* The likeliest ways to finish the word, with bounds that prove their order. */
#include "questions/question.h"

#include "base/limits.h"
#include "questions/suggest/words.h"
#include "search/explore.h"
#include "search/lookahead.h"
#include "text/placeholders.h"
#include "text/secrets.h"

enum {
    LAST_BYTES = 32 /* of the prompt, in which a placeholder may start */
};

typedef struct {
    mw_placeholders unwanted;
    char last[LAST_BYTES];
    size_t last_length;
} suggest_setup;

typedef struct {
    const suggest_setup *setup;
    mw_lookahead ahead;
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

/* What stands between the ranking so far and a proof. */
typedef struct {
    bool proven;
    double bar;     /* the last suggestion's lower bound; 0 while there are too few */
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

static proof_gap find_gap(mw_suggesting *s, const mw_settings *settings) {
    mw_words_survey(&s->words);
    rank_words(s, (size_t)settings->count);
    mw_word *all = s->words.words.at;
    proof_gap gap = {.proven = true};
    if (s->count == (size_t)settings->count)
        gap.bar = all[s->ranked[s->count - 1]].ended;
    for (size_t i = 0; i < s->count; i++) {
        mw_word *word = &all[s->ranked[i]];
        bool could_overtake = i > 0 && word->ended + word->unopened > all[s->ranked[i - 1]].ended;
        gap.proven &= !could_overtake;
        if (could_overtake || word->unopened > settings->tolerance)
            word->in_doubt = true;
    }
    for (uint32_t i = 0; i < s->words.words.count; i++) {
        if (rival_bound(s, i, gap.bar) <= gap.bar)
            continue;
        gap.proven = false;
        all[i].in_doubt = true;
        if (!all[i].expanded)
            gap.through = fmax(gap.through, all[i].through);
    }
    for (size_t i = s->words.words.count - 1; i > 0; i--)
        all[all[i].parent].in_doubt |= all[i].in_doubt;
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

static mw_help helps(const void *goal, size_t node) {
    const mw_words *words = &((const mw_suggesting *)goal)->words;
    return words->words.at[words->search->nodes.at[node].position].in_doubt ? MW_MAY_HELP
                                                                            : MW_NO_HELP;
}

/* Strings are expanded down to the mass of the lightest node that would share the next pass. With
 * no rows left, only a string that could enter the ranking is worth a look. */
static double expansion_level(const mw_suggesting *s, double bar) {
    const mw_search *search = &s->ahead.search;
    double budget = search->work->settings->budget, heaviest = -INFINITY;
    for (size_t node = 0; node < search->nodes.count; node++)
        if (mw_search_can_open(search, node) && helps(s, node))
            heaviest = fmax(heaviest, search->nodes.at[node].weight);
    if (heaviest > -INFINITY)
        return s->ahead.goal->lightest * exp(heaviest - s->words.unit);
    return budget && (double)search->spent >= budget ? fmax(bar, 1e-3) : 0;
}

static mw_status survey(void *goal, bool *is_enough) {
    mw_suggesting *s = goal;
    for (;;) {
        proof_gap gap = find_gap(s, s->ahead.search.work->settings);
        double level = expansion_level(s, gap.bar);
        s->result->proven = gap.proven;
        *is_enough = s->words.waiting.count > MAX_WAITING;
        if (*is_enough || gap.through <= 0 || gap.through < level)
            return MW_OK;
        MW_TRY(expand_rivals(s, gap.bar, fmax(level, gap.through / 2)));
    }
}

static mw_status take_in(void *goal, size_t node) {
    return mw_words_take_in(&((mw_suggesting *)goal)->words, node);
}

/* The bar rises as rows come, so lighter nodes may never be needed. */
static const mw_goal GOAL = {.round_nodes = 12,
                             .lightest = 0.1,
                             .one_by_one = true,
                             .take_in = take_in,
                             .helps = helps,
                             .survey = survey};

static bool is_placeholder(const suggest_setup *setup, mw_suggestion word) {
    char text[LAST_BYTES + MW_MAX_SUGGESTION_BYTES];
    size_t length = setup->last_length + word.length;
    memcpy(text, setup->last, setup->last_length);
    memcpy(text + setup->last_length, word.text, word.length);
    return word.length && mw_ends_in_placeholder(setup->unwanted, (mw_text){text, length});
}

static void report(mw_suggesting *s, mw_result *result) {
    const mw_word *all = s->words.words.at;
    mw_totals totals = mw_search_totals(s->words.search);
    double least = exp(totals.found - s->words.unit);
    double most = least + exp(totals.unopened - s->words.unit);
    for (size_t i = 0; i < s->count; i++) {
        const mw_word *word = &all[s->ranked[i]];
        mw_suggestion own = {s->texts[i], word->length, fmin(word->ended / most, 1),
                             fmin((word->ended + word->unopened) / least, 1)};
        for (; word->length; word = &all[word->parent])
            s->texts[i][word->length - 1] = (char)word->byte;
        if (!is_placeholder(s->setup, own))
            s->suggestions[result->suggestion_count++] = own;
    }
    result->suggestions = s->suggestions;
    result->unexplored = mw_unexplored(totals);
}

static mw_status run(void *state) {
    mw_suggesting *s = state;
    mw_search *search = &s->ahead.search;
    if (s->result->notes & MW_NOTE_SECRET_FILE)
        return MW_OK;
    if (!s->words.search) {
        MW_TRY(mw_search_explore(search, search->work->settings->tolerance));
        MW_TRY(mw_words_begin(&s->words, search));
    }
    MW_TRY(mw_lookahead_run(&s->ahead));
    report(s, s->result);
    mw_lookahead_release(&s->ahead);
    return MW_OK;
}

static mw_status read_file(const mw_work *work, const mw_request *request, mw_text before,
                           mw_setup *setup) {
    suggest_setup *own = setup->own;
    own->unwanted = mw_placeholders_not_in(before, (mw_text){0});
    own->last_length = MW_MIN(before.length, sizeof own->last);
    mw_copy(own->last, before.bytes + before.length - own->last_length, own->last_length);
    setup->prompt.notes |= mw_gets_no_suggestions(request->filename) ? MW_NOTE_SECRET_FILE : 0;
    if (!request->project && !request->name_count)
        return MW_OK;
    MW_TRY(mw_sources_read(&setup->sources, work, request, before, &setup->prompt.notes));
    if (!request->project) /* the file's own repeats come only with one */
        setup->sources.has_repeats = false;
    return MW_OK;
}

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    MW_TRY(mw_prompt_read(work, request, MW_MAX_SUGGESTION_BYTES, &setup->prompt));
    MW_TRY(mw_constraints_build(&setup->constraints, work, &setup->prompt));
    mw_bytes before = {0};
    mw_status status = MW_RESERVE(&before, 1) &&
                               mw_prompt_spell_end(work->vocab, &setup->prompt, SIZE_MAX, &before)
                           ? read_file(work, request, (mw_text){before.at, before.count}, setup)
                           : mw_no_memory(work->error);
    free(before.at);
    return status;
}

static mw_status begin(void *state, const mw_start *start) {
    mw_suggesting *s = state;
    s->setup = start->setup->own;
    s->result = start->result;
    s->ahead.search = (mw_search){.work = start->work, .prompt = &start->setup->prompt};
    MW_TRY(
        mw_phrases_open(start->setup->constraints.penalized, &s->words.bans, start->work->error));
    return mw_lookahead_begin(&s->ahead, &GOAL, s);
}

static void release(void *state) {
    mw_suggesting *s = state;
    mw_words_release(&s->words);
    mw_lookahead_release(&s->ahead);
}

const mw_question_type mw_suggest_question = {
    .name = "suggest",
    .honours = {MW_PROMPT_SETTINGS, .count = 1, .ban = 1, .match = 1, .repeats = 1},
    .takes_project = true,
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS,
    .setup_size = sizeof(suggest_setup),
    .state_size = sizeof(mw_suggesting),
    .set_up = set_up,
    .begin = begin,
    .run = run,
    .release = release,
};
