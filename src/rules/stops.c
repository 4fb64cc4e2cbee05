/* Stop strings end the text where they begin. What could be the start of one is held back. */
#include "rules/rule.h"

/* The matcher's state before each step, and after the last. */
typedef MW_ARRAY(uint32_t) stop_states;

static bool applies(const mw_sequence *s) {
    return s->work->settings->stops.ends.count > 0;
}

/* What a token spells to the stops, if it adds this text. */
static mw_text seen_by_stops(const mw_sequence *s, mw_token token, mw_text text) {
    mw_piece piece = mw_vocab_piece(s->work->vocab, token);
    bool is_name = token != MW_NO_TOKEN && piece.kind != MW_TOKEN_TEXT;
    return is_name && s->constraints->stops_read_names ? (mw_text){piece.bytes, piece.length}
                                                       : text;
}

static mw_text seen_of_step(const mw_sequence *s, const mw_step *step) {
    return seen_by_stops(s, step->choice.token, (mw_text){s->text.at + step->offset, step->length});
}

static mw_status follow(void *state, mw_sequence *s) {
    const mw_matcher *stops = &s->constraints->stops;
    stop_states *states = state;
    MW_ALLOCATED(MW_RESERVE(states, s->steps.count + 1), s->work->error);
    states->at[0] = 0;
    for (size_t step = MW_MAX(states->count, 1) - 1; step < s->steps.count; step++) {
        mw_text seen = seen_of_step(s, &s->steps.at[step]);
        states->at[step + 1] = states->at[step];
        for (size_t i = 0; i < seen.length; i++)
            states->at[step + 1] = mw_matcher_step(stops, states->at[step + 1], seen.bytes[i]);
    }
    states->count = s->steps.count + 1;
    s->progress.held = MW_MAX(s->progress.held, stops->at[states->at[s->steps.count]].depth);
    return MW_OK;
}

/* Where a stop of `length` bytes begins, that ends `read` bytes into an addition. */
static size_t start_of_stop(const mw_sequence *s, mw_text added, size_t length, size_t read) {
    mw_step step = {.offset = s->spelled, .length = added.length};
    for (size_t before = s->steps.count; length > read;) {
        length -= read;
        step = s->steps.at[--before];
        read = seen_of_step(s, &step).length;
    }
    return step.offset + MW_MIN(read - length, step.length);
}

static void cut(void *state, const mw_sequence *s, mw_addition *addition) {
    const mw_matcher *stops = &s->constraints->stops;
    mw_text seen = seen_by_stops(s, addition->choice.token, addition->text);
    uint32_t at = ((const stop_states *)state)->at[s->steps.count];
    for (size_t read = 1; read <= seen.length && !addition->finish; read++) {
        at = mw_matcher_step(stops, at, seen.bytes[read - 1]);
        if (!stops->at[at].match_length)
            continue;
        addition->kept = start_of_stop(s, addition->text, stops->at[at].match_length, read);
        addition->text.length = MW_MIN(read, addition->text.length);
        addition->finish = MW_FINISH_STOP;
        addition->stop_index = stops->at[at].match;
    }
}

static void release(void *state) {
    free(((stop_states *)state)->at);
}

const mw_rule mw_stops_rule = {.state_size = sizeof(stop_states),
                               .applies = applies,
                               .release = release,
                               .follow = follow,
                               .cut = cut};
