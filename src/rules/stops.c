/* Stop strings end the text where they begin. What could be the start of one is held back. */
#include "rules/rule.h"

typedef struct {
    mw_matcher matcher;
    bool reads_names; /* control tokens spell their names to it */
} stop_strings;

typedef struct {
    const stop_strings *strings;
    MW_ARRAY(uint32_t) states; /* the matcher's, before each step and after the last */
} stops;

/* As a chat does, or a prompt with the markers of filling in the middle. */
static bool holds_control_token(const mw_vocab *vocab, const mw_prompt *prompt) {
    size_t first = prompt->ids.at[0] == mw_vocab_bos(vocab) ? 1 : 0;
    for (size_t i = first; i < prompt->trunk; i++)
        if (vocab->pieces[prompt->ids.at[i]].kind != MW_TOKEN_TEXT)
            return true;
    return false;
}

static mw_status set_up(const mw_work *work, const mw_prompt *prompt, void **shared) {
    if (!work->settings->stops.ends.count)
        return MW_OK;
    stop_strings *strings = *shared = calloc(1, sizeof *strings);
    MW_ALLOCATED(strings && mw_matcher_build(&strings->matcher, &work->settings->stops),
                 work->error);
    strings->reads_names =
        work->settings->parse_special || holds_control_token(work->vocab, prompt);
    return MW_OK;
}

static void free_shared(void *shared) {
    stop_strings *strings = shared;
    free(strings->matcher.at);
    free(strings);
}

static mw_status begin(void *state, void *shared, mw_sequence *s) {
    (void)s;
    ((stops *)state)->strings = shared;
    return MW_OK;
}

/* What a token spells to the stops, if it adds this text. */
static mw_text seen_by_stops(const stops *own, const mw_sequence *s, mw_token token, mw_text text) {
    mw_piece piece = mw_vocab_piece(s->work->vocab, token);
    bool is_name = token != MW_NO_TOKEN && piece.kind != MW_TOKEN_TEXT;
    return is_name && own->strings->reads_names ? (mw_text){piece.bytes, piece.length} : text;
}

static mw_text seen_of_step(const stops *own, const mw_sequence *s, const mw_step *step) {
    return seen_by_stops(own, s, step->choice.token,
                         (mw_text){s->text.at + step->offset, step->length});
}

static mw_status follow(void *state, mw_sequence *s) {
    stops *own = state;
    const mw_matcher *matcher = &own->strings->matcher;
    MW_ALLOCATED(MW_RESERVE(&own->states, s->steps.count + 1), s->work->error);
    uint32_t *states = own->states.at;
    states[0] = 0;
    for (size_t step = MW_MAX(own->states.count, 1) - 1; step < s->steps.count; step++) {
        mw_text seen = seen_of_step(own, s, &s->steps.at[step]);
        states[step + 1] = states[step];
        for (size_t i = 0; i < seen.length; i++)
            states[step + 1] = mw_matcher_step(matcher, states[step + 1], seen.bytes[i]);
    }
    own->states.count = s->steps.count + 1;
    s->progress.held = MW_MAX(s->progress.held, matcher->at[states[s->steps.count]].depth);
    return MW_OK;
}

/* Where a stop of `length` bytes begins, that ends `read` bytes into an addition. */
static size_t start_of_stop(const stops *own, const mw_sequence *s, mw_text added, size_t length,
                            size_t read) {
    mw_step step = {.offset = s->spelled, .length = added.length};
    for (size_t before = s->steps.count; length > read;) {
        length -= read;
        step = s->steps.at[--before];
        read = seen_of_step(own, s, &step).length;
    }
    return step.offset + MW_MIN(read - length, step.length);
}

static void cut(void *state, const mw_sequence *s, mw_addition *addition) {
    const stops *own = state;
    const mw_matcher *matcher = &own->strings->matcher;
    mw_text seen = seen_by_stops(own, s, addition->choice.token, addition->text);
    uint32_t at = own->states.at[s->steps.count];
    for (size_t read = 1; read <= seen.length && !addition->finish; read++) {
        at = mw_matcher_step(matcher, at, seen.bytes[read - 1]);
        if (!matcher->at[at].match_length)
            continue;
        addition->kept = start_of_stop(own, s, addition->text, matcher->at[at].match_length, read);
        addition->text.length = MW_MIN(read, addition->text.length);
        addition->finish = MW_FINISH_STOP;
        addition->stop_index = matcher->at[at].match;
    }
}

static void release(void *state) {
    free(((stops *)state)->states.at);
}

const mw_rule mw_stops_rule = {.set_up = set_up,
                               .free_shared = free_shared,
                               .state_size = sizeof(stops),
                               .begin = begin,
                               .release = release,
                               .follow = follow,
                               .cut = cut};
