#include "recognizers/phrases.h"

#include "recognizers/symbols.h"

enum {
    BYTES,
    WORDS,
    WAYS,
    CACHED_PLACES = 64,
    LARGEST_GAIN = 300 /* so that the factors of a few tokens fit in a double */
};

/* Where the matchers stand after some text. */
typedef struct {
    uint32_t states[WAYS];
    uint32_t since; /* symbols since a favoured phrase completed, counting its last; or 0 */
    mw_symbolizer symbolizer;
    bool at_cursor;
    double bias;
} position;

typedef struct {
    position key;
    mw_effects effects;
} cached_effects;

struct mw_phrases {
    mw_recognizer recognizer;
    mw_phrase_kind kind;
    mw_matcher matchers[WAYS]; /* empty for a way that is not used */
    double *biases[WAYS];      /* of the phrase that each state spells */
    double gain;
    position start;
    cached_effects cache[CACHED_PLACES];
    size_t cached;
    mw_effects scratch;
};

/* A state of the recognizer: the place after each byte, so that it can go back. */
typedef struct {
    mw_phrases *phrases;
    MW_ARRAY(position) positions;
    bool short_of_memory;
} trail;

/* ---- Matching ---- */

static void feed(const mw_phrases *phrases, position *at, size_t way, char symbol) {
    const mw_matcher_state *states = phrases->matchers[way].at;
    uint32_t state = at->states[way] =
        mw_matcher_step(&phrases->matchers[way], at->states[way], symbol);
    at->since += at->since > 0;
    /* A word that was typed in full is evidence, although only the next byte shows its end. */
    if (way == WORDS && at->at_cursor && symbol == MW_WORD_END)
        return;
    bool completed = false;
    for (; states[state].match_length; state = states[state].fallback) {
        if (states[state].depth < at->since || !phrases->biases[way][state])
            continue;
        at->bias += phrases->biases[way][state];
        completed = true;
    }
    if (completed && phrases->kind == MW_FAVOURED && !at->since)
        at->since = 1;
}

static void advance(const mw_phrases *phrases, position *at, char byte) {
    char symbols[MW_MOST_SYMBOLS];
    size_t count =
        phrases->matchers[WORDS].count ? mw_symbolize(&at->symbolizer, byte, symbols) : 0;
    if (phrases->matchers[BYTES].count)
        feed(phrases, at, BYTES, byte);
    for (size_t i = 0; i < count; i++)
        feed(phrases, at, WORDS, symbols[i]);
    at->at_cursor &= !count && phrases->matchers[WORDS].count;
}

static double end_bias(const mw_phrases *phrases, position at) {
    at.bias = 0;
    if (at.symbolizer.in_word)
        feed(phrases, &at, WORDS, MW_WORD_END);
    return at.bias;
}

static bool is_pending(const mw_phrases *phrases, const position *at) {
    for (size_t way = 0; way < WAYS; way++) {
        const mw_matcher_state *states = phrases->matchers[way].at;
        uint32_t state = at->states[way];
        while (state && !states[state].child)
            state = states[state].fallback;
        if (state && states[state].depth >= at->since)
            return true;
    }
    return at->symbolizer.cut_length > 0;
}

/* ---- The recognizer ---- */

static position *last_place(const trail *t) {
    return &t->positions.at[t->positions.count - 1];
}

static void release(void *state) {
    free(((trail *)state)->positions.at);
    free(state);
}

static void *start(void *user) {
    trail *t = calloc(1, sizeof *t);
    if (!t)
        return NULL;
    t->phrases = user;
    if (MW_PUSH(&t->positions, t->phrases->start))
        return t;
    release(t);
    return NULL;
}

static bool step(void *state, unsigned char byte) {
    trail *t = state;
    position next = *last_place(t);
    advance(t->phrases, &next, (char)byte);
    if (next.bias == -INFINITY)
        return false;
    t->short_of_memory = t->short_of_memory || !MW_PUSH(&t->positions, next);
    return !t->short_of_memory;
}

static void back(void *state, size_t count) {
    ((trail *)state)->positions.count -= count;
}

static bool may_end(void *state) {
    const trail *t = state;
    return end_bias(t->phrases, *last_place(t)) > -INFINITY;
}

/* ---- Building ---- */

typedef struct {
    mw_strings texts[WAYS];
    MW_ARRAY(double) biases[WAYS];
    mw_bytes symbols;
} gathered;

static bool gather(gathered *all, mw_text text, bool words, double bias) {
    all->symbols.count = 0;
    if (words && !mw_symbolize_phrase(text, &all->symbols))
        return false;
    text = words ? (mw_text){all->symbols.at, all->symbols.count} : text;
    return !text.length ||
           (mw_strings_add(&all->texts[words], text) && MW_PUSH(&all->biases[words], bias));
}

static bool gather_all(gathered *all, const mw_settings *settings, mw_phrase_kind kind) {
    for (size_t i = 0; kind == MW_PENALIZED && i < settings->bans.ends.count; i++)
        if (!gather(all, mw_string_at(&settings->bans, i), settings->match > 0, -INFINITY))
            return false;
    for (size_t i = 0; i < settings->phrases.ends.count; i++) {
        double bias = settings->phrase_biases.at[i];
        if ((kind == MW_PENALIZED ? bias < 0 : bias > 0) &&
            !gather(all, mw_string_at(&settings->phrases, i), settings->match != 0, bias))
            return false;
    }
    return true;
}

/* The most that the phrases inside any one phrase add up to, itself included. */
static double largest_sum(const mw_matcher *matcher, const double *biases,
                          const mw_strings *texts) {
    double largest = 0;
    for (size_t i = 0; i < texts->ends.count; i++) {
        mw_text text = mw_string_at(texts, i);
        double sum = 0;
        for (uint32_t at = 0, state = 0; at < text.length; at++) {
            state = mw_matcher_extend(matcher, state, text.bytes[at]);
            for (uint32_t end = state; matcher->at[end].match_length;
                 end = matcher->at[end].fallback)
                sum += biases[end];
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

/* The biases of phrases that are the same, letter case aside, add up. */
static bool build_matcher(mw_phrases *phrases, const gathered *all, size_t way) {
    mw_matcher *matcher = &phrases->matchers[way];
    const mw_strings *texts = &all->texts[way];
    if (!all->biases[way].count)
        return true;
    if (!mw_matcher_build(matcher, texts) ||
        !(phrases->biases[way] = calloc(matcher->count, sizeof(double))))
        return false;
    for (size_t i = 0; i < texts->ends.count; i++)
        phrases->biases[way][mw_matcher_find(matcher, mw_string_at(texts, i))] +=
            all->biases[way].at[i];
    if (phrases->kind == MW_FAVOURED)
        phrases->gain += largest_sum(matcher, phrases->biases[way], texts);
    return true;
}

static bool build(mw_phrases *phrases, const gathered *all, mw_text before) {
    phrases->recognizer =
        (mw_recognizer){0, phrases, start, step, back, may_end, .release = release};
    if (!build_matcher(phrases, all, BYTES) || !build_matcher(phrases, all, WORDS))
        return false;
    position *at = &phrases->start;
    for (size_t i = 0; i < before.length; i++)
        advance(phrases, at, before.bytes[i]);
    at->bias = at->since = 0;
    at->at_cursor = at->symbolizer.in_word;
    return true;
}

bool mw_phrases_new(const mw_settings *settings, mw_phrase_kind kind, mw_text before,
                    mw_phrases **phrases) {
    gathered all = {0};
    bool built = gather_all(&all, settings, kind);
    *phrases = NULL;
    if (built && (all.biases[BYTES].count || all.biases[WORDS].count)) {
        *phrases = calloc(1, sizeof **phrases);
        if (*phrases)
            (*phrases)->kind = kind;
        built = *phrases && build(*phrases, &all, before);
    }
    for (size_t way = 0; way < WAYS; way++) {
        mw_strings_release(&all.texts[way]);
        free(all.biases[way].at);
    }
    free(all.symbols.at);
    return built;
}

void mw_phrases_free(mw_phrases *phrases) {
    if (!phrases)
        return;
    for (size_t way = 0; way < WAYS; way++) {
        free(phrases->matchers[way].at);
        free(phrases->biases[way]);
    }
    for (size_t i = 0; i < CACHED_PLACES; i++)
        free(phrases->cache[i].effects.at);
    free(phrases->scratch.at);
    free(phrases);
}

mw_status mw_phrases_open(mw_phrases *phrases, mw_reader *reader, mw_error *error) {
    MW_ALLOCATED(!phrases || mw_reader_open(reader, &phrases->recognizer, NULL) == MW_OK, error);
    return MW_OK;
}

/* ---- Asking a reader ---- */

double mw_phrases_gain(const mw_reader *reader) {
    return fmin(((const trail *)reader->state)->phrases->gain, LARGEST_GAIN);
}

bool mw_phrases_are_sound(const mw_reader *reader) {
    return !reader->state || !((const trail *)reader->state)->short_of_memory;
}

double mw_phrases_bias(const mw_reader *reader) {
    return last_place(reader->state)->bias;
}

double mw_phrases_cut_bias(const mw_reader *reader, size_t length) {
    const trail *t = reader->state;
    bool has_ended = length < reader->length && !t->positions.at[length + 1].symbolizer.in_word;
    return has_ended ? 0 : end_bias(t->phrases, t->positions.at[length]);
}

double mw_phrases_weigh(mw_reader *reader, mw_text text) {
    size_t length = reader->length;
    double bias = -mw_phrases_bias(reader);
    if (mw_reader_read(reader, text))
        bias += mw_phrases_bias(reader) + mw_phrases_cut_bias(reader, reader->length);
    else
        bias = -INFINITY;
    mw_reader_back_to(reader, length);
    return bias;
}

bool mw_phrases_are_pending(const mw_reader *reader) {
    const trail *t = reader->state;
    return is_pending(t->phrases, last_place(t));
}

void mw_phrases_pass_boundary(mw_reader *reader) {
    if (!mw_phrases_are_pending(reader))
        last_place(reader->state)->since = 0;
}

/* ---- What each token would do ---- */

typedef struct {
    trail *trail;
    double before;
    mw_effects *effects;
} noting;

static void note_effect(void *user, size_t token_place, bool allowed) {
    const noting *n = user;
    const position *at = last_place(n->trail);
    mw_effect effect = {(uint32_t)token_place,
                        allowed && n->trail->phrases->kind == MW_FAVOURED &&
                            is_pending(n->trail->phrases, at),
                        allowed ? fmin(at->bias - n->before, LARGEST_GAIN) : -INFINITY};
    if ((effect.pending || effect.bias) && !MW_PUSH(n->effects, effect))
        n->trail->short_of_memory = true;
}

static bool acts_alike(const position *a, const position *b) {
    return !memcmp(a->states, b->states, sizeof a->states) && a->since == b->since &&
           !memcmp(&a->symbolizer, &b->symbolizer, sizeof a->symbolizer) &&
           a->at_cursor == b->at_cursor;
}

const mw_effects *mw_phrases_effects(mw_reader *reader, const mw_vocab *vocab, mw_range range,
                                     size_t typed) {
    trail *t = reader->state;
    mw_phrases *phrases = t->phrases;
    position at = *last_place(t);
    for (size_t i = 0; !typed && i < MW_MIN(phrases->cached, (size_t)CACHED_PLACES); i++)
        if (acts_alike(&phrases->cache[i].key, &at))
            return &phrases->cache[i].effects;
    phrases->scratch.count = 0;
    mw_reader_scan(reader, vocab, range, typed, note_effect,
                   &(noting){t, at.bias, &phrases->scratch});
    if (t->short_of_memory || typed)
        return t->short_of_memory ? NULL : &phrases->scratch;
    cached_effects *entry = &phrases->cache[phrases->cached++ % CACHED_PLACES];
    mw_effects replaced = entry->effects;
    *entry = (cached_effects){at, phrases->scratch};
    phrases->scratch = replaced;
    return &entry->effects;
}
