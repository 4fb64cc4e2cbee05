/* A recognizer says which texts are valid: a pattern, a schema, a grammar or the caller's own.
 * Where it leaves no choice, text is forced. Where a JSON string can end in only a few ways, one is
 * drawn from their list. Elsewhere the tokens that it refuses are masked. */
#include "base/limits.h"
#include "recognizers/gather.h"
#include "recognizers/key_trail.h"
#include "rules/endings.h"
#include "rules/options.h"
#include "text/utf8.h"

enum {
    MOST_FORCED = 1024,    /* bytes at a time, since a rule may force text without end */
    MOST_LISTED_KEYS = 64, /* to weigh more would take dozens of passes for each key */
    MOST_MISSES = 64       /* tokens that one mask lets through wrongly, before it is made anew */
};

typedef struct {
    mw_reader reader;
    uint32_t *mask;
    bool has_mask, has_forced; /* where the reader stands */
    size_t misses;

    mw_key_trail json; /* of the text; only under a schema */
    mw_value_endings endings;
    bool has_listed;    /* in this string */
    mw_gathering rests; /* of that string */
    mw_spellings spellings;
    mw_weighing weighing;
} grammar;

static bool applies(const mw_sequence *s) {
    return s->constraints->recognizer.start && !mw_option_count(&s->constraints->list);
}

static mw_status begin(void *state, void *shared, mw_sequence *s) {
    (void)shared;
    grammar *g = state;
    s->result->ruling = s->masks_late ? MW_RULE_EXACT : MW_RULE_MASKED;
    g->mask = malloc(mw_mask_words(s->work->vocab->size) * sizeof *g->mask);
    MW_ALLOCATED(g->mask && mw_key_trail_begin(&g->json), s->work->error);
    return mw_reader_open(&g->reader, &s->constraints->recognizer, s->work->error);
}

static void release(void *state) {
    grammar *g = state;
    mw_reader_close(&g->reader);
    free(g->mask);
    mw_key_trail_release(&g->json);
    free(g->endings.all.at);
    mw_weighing_release(&g->weighing);
    mw_spellings_release(&g->spellings);
    mw_gathering_release(&g->rests);
}

static bool follow_json(grammar *g, const mw_sequence *s) {
    const mw_bytes *seen = &g->json.text;
    const mw_settings *settings = s->work->settings;
    bool is_json = settings->json_schema.at && !settings->json_part.quote.count;
    mw_key_trail_back(&g->json, seen->count - MW_MIN(seen->count, s->text.count));
    while (is_json && seen->count < s->text.count) {
        if (!mw_key_trail_add(&g->json, s->text.at[seen->count]))
            return false;
        g->has_listed &= mw_last_key_step(&g->json).json.inside;
    }
    return true;
}

static mw_status follow(void *state, mw_sequence *s) {
    grammar *g = state;
    if (g->reader.length != s->text.count)
        g->has_mask = g->has_forced = false;
    if (!mw_catch_up(&g->reader, s))
        return mw_fail(s->work->error, MW_ERROR_CALLBACK,
                       "the recognizer refused text that it had taken before");
    MW_ALLOCATED(follow_json(g, s), s->work->error);
    s->progress.is_valid &= mw_reader_may_end(&g->reader);
    return MW_OK;
}

static size_t accept(void *state, mw_text text) {
    return mw_reader_reach(&((grammar *)state)->reader, text);
}

/* ---- Masks ---- */

/* It holds the tokens that would go on with the text, so never an end token. */
static void make_mask(grammar *g, const mw_work *work, bool by_steps) {
    const mw_tokens *ends = &work->settings->end_tokens;
    mw_reader_mask(&g->reader, work->vocab, by_steps, g->mask);
    for (size_t i = 0; !work->settings->ignore_eos && i < ends->count; i++)
        mw_mask_remove(g->mask, (size_t)ends->at[i]);
    g->has_mask = true;
    g->misses = 0;
}

static const uint32_t *mask_of(grammar *g, const mw_work *work) {
    if (!g->has_mask)
        make_mask(g, work, false);
    return g->mask;
}

static bool can_go_on(grammar *g, const mw_work *work) {
    const uint32_t *mask = mask_of(g, work);
    uint32_t any = 0;
    for (size_t word = 0; word < mw_mask_words(work->vocab->size); word++)
        any |= mask[word];
    return any;
}

static void mask_row(const uint32_t *mask, mw_logits logits) {
    for (size_t first = 0; first < logits.count; first += 32)
        for (size_t id = first; ~mask[first / 32] && id < MW_MIN(first + 32, logits.count); id++)
            if (!mw_mask_has(mask, id))
                mw_set_logit(logits, id, -INFINITY);
}

typedef struct {
    const mw_work *work;
    mw_next_tokens covers;
} masking;

static void mask_cover(void *user, size_t position, bool allowed) {
    const masking *m = user;
    mw_token token = m->work->vocab->sorted[position];
    bool passes_cursor = mw_spelled_length(m->work->vocab, token) > m->covers.typed;
    if (!allowed || (passes_cursor && mw_is_end(m->work, token)))
        mw_set_logit(m->covers.weights, position - m->covers.range.begin, -INFINITY);
}

static void apply_mask(grammar *g, const mw_work *work, mw_next_tokens next) {
    if (next.typed)
        mw_reader_scan(&g->reader, work->vocab, next.range, next.typed, mask_cover,
                       &(masking){work, next});
    else
        mask_row(mask_of(g, work), next.weights);
}

static mw_status mask_and_merge(grammar *g, const mw_sequence *s, mw_next_tokens next) {
    g->endings.sequence = s;
    g->endings.reader = &g->reader;
    g->endings.json = mw_last_key_step(&g->json).json;
    g->endings.next = next;
    MW_ALLOCATED(mw_note_value_endings(&g->endings), s->work->error);
    apply_mask(g, s->work, next);
    mw_merge_value_endings(&g->endings);
    return MW_OK;
}

static mw_status edit(void *state, mw_sequence *s, mw_next_tokens *next) {
    if (s->progress.may_end && !next->typed)
        mw_merge_text_endings(s->work, mask_of(state, s->work), next->weights);
    return s->progress.may_end || s->masks_late ? MW_OK : mask_and_merge(state, s, *next);
}

static mw_status penalize(void *state, mw_sequence *s, mw_next_tokens *next) {
    if (!s->progress.may_end && s->masks_late)
        apply_mask(state, s->work, *next);
    return MW_OK;
}

/* A recognizer's own mask is only a short cut, so a token's bytes are read before it is taken. */
static mw_status judge(void *state, mw_sequence *s, const mw_addition *addition,
                       mw_verdict *verdict) {
    grammar *g = state;
    mw_choice choice = addition->choice;
    mw_text text = mw_new_text(s->work->vocab, choice.token, choice.typed);
    bool is_read = mw_reader_read(&g->reader, text);
    char next;
    verdict->is_last |= is_read && s->row_users && mw_reader_may_end(&g->reader) &&
                        !mw_reader_next_bytes(&g->reader, &next, 1);
    mw_reader_back_to(&g->reader, s->text.count);
    if (choice.typed) /* covers are masked by steps */
        return MW_OK;
    bool in_mask = mw_mask_has(mask_of(g, s->work), (size_t)choice.token);
    if (in_mask && !is_read) {
        mw_mask_remove(g->mask, (size_t)choice.token);
        if (++g->misses > MOST_MISSES)
            make_mask(g, s->work, true);
        verdict->redraw = true;
    } else if (!in_mask && !s->progress.may_end) {
        verdict->in_row = -INFINITY;
    }
    return MW_OK;
}

/* ---- Forced text ---- */

static mw_status force(grammar *g, mw_sequence *s) {
    char bytes[MOST_FORCED];
    size_t count = mw_reader_read_forced(&g->reader, bytes, sizeof bytes);
    count -= mw_utf8_unfinished(bytes, count);
    mw_reader_back_to(&g->reader, s->text.count + count);
    g->has_mask &= !count;
    if (count)
        MW_TRY(mw_force(s, (mw_text){bytes, count}));
    g->has_forced = true;
    return MW_OK;
}

static mw_status list_rests_of_string(grammar *g, mw_sequence *s) {
    mw_key_step at = mw_last_key_step(&g->json);
    if (!at.json.inside || at.json.escaped || g->has_listed)
        return MW_OK;
    g->rests.reader = &g->reader;
    g->rests.work = s->work;
    g->rests.most = at.stage == MW_IN_KEY ? MOST_LISTED_KEYS : MW_MAX_LISTED;
    g->rests.in_string = true;
    MW_TRY(mw_gather(&g->rests));
    g->has_listed = true;
    s->needs_split |= mw_option_count(&g->rests.list) > 0;
    return MW_OK;
}

static mw_status force_rest_of_string(grammar *g, mw_sequence *s) {
    MW_TRY(mw_spellings_build(&g->spellings, s->work, &s->split, &g->rests.list,
                              mw_now() + MW_TURN_SECONDS));
    MW_TRY(mw_force_option(&g->weighing, s, &s->split, &g->rests.list, &g->spellings));
    mw_spellings_release(&g->spellings);
    mw_list_release(&g->rests.list);
    return MW_OK;
}

static mw_status prepare(void *state, mw_sequence *s) {
    grammar *g = state;
    if (g->has_listed && mw_option_count(&g->rests.list) && mw_room(s))
        MW_TRY(force_rest_of_string(g, s));
    if (!g->has_forced && !s->row_users)
        MW_TRY(force(g, s));
    if (!s->row_users)
        MW_TRY(list_rests_of_string(g, s));
    bool draws_from_row = !s->typed && s->spelled == s->text.count;
    if (!g->has_mask && (draws_from_row || s->progress.is_valid)) {
        MW_TRY(mw_reader_wait(&g->reader, s->work->error));
        make_mask(g, s->work, false);
    }
    s->is_complete |= s->progress.is_valid && (s->is_stuck || !can_go_on(g, s->work));
    return MW_OK;
}

const mw_rule mw_grammar_rule = {.state_size = sizeof(grammar),
                                 .applies = applies,
                                 .begin = begin,
                                 .release = release,
                                 .follow = follow,
                                 .prepare = prepare,
                                 .edit = edit,
                                 .penalize = penalize,
                                 .accept = accept,
                                 .judge = judge};
