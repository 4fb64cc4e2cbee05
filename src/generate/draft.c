#include "generate/draft.h"

enum {
    LONGEST_MATCH = 24,
    SEARCHED_TOKENS = 1 << 14 /* of the path, and again of earlier answers */
};

/* A match of `length` tokens, which went on with source->at[next]. */
typedef struct {
    const mw_tokens *source;
    size_t next, length;
} match;

/* The latest of the longest, in the path itself and then in earlier answers. A plain scan takes
 * microseconds, and a pass milliseconds. */
static void find_in(const mw_work *work, const mw_tokens *source, const mw_tokens *path,
                    size_t length, match *best) {
    size_t end = source == path ? length : source->count;
    size_t first = end - MW_MIN(end, (size_t)SEARCHED_TOKENS);
    for (size_t next = end; next-- > first + 1 && best->length < LONGEST_MATCH;) {
        if (source != path && work->answers->scopes.at[next] != mw_scope(work))
            continue;
        size_t same = 0, most = MW_MIN(MW_MIN(next, length), (size_t)LONGEST_MATCH);
        while (same < most && source->at[next - 1 - same] == path->at[length - 1 - same])
            same++;
        if (same > best->length && source->at[next] != MW_NO_TOKEN)
            *best = (match){source, next, same};
    }
}

static match find_match(const mw_work *work, const mw_tokens *path, size_t length) {
    match best = {0};
    find_in(work, path, path, length, &best);
    find_in(work, &work->answers->ids, path, length, &best);
    return best;
}

static size_t class_of(size_t length) {
    static const size_t longest[MW_MATCH_CLASSES - 1] = {1, 2, 3, 5, 9, 19};
    size_t kind = 0;
    while (kind < MW_COUNT(longest) && length > longest[kind])
        kind++;
    return kind;
}

/* It starts from the rates of greedy code and prose, which count as a few tries. */
static double hit_rate(const mw_drafter *drafter, size_t length) {
    static const double usual[MW_MATCH_CLASSES] = {0.25, 0.45, 0.6, 0.72, 0.82, 0.9, 0.96};
    const double weight = 5;
    size_t kind = class_of(length);
    return (drafter->hits[kind] + weight * usual[kind]) / (drafter->tries[kind] + weight);
}

static void learn(mw_drafter *drafter, const mw_work *work, const mw_tokens *path) {
    for (size_t at = drafter->learned; at < path->count; at++) {
        match found = find_match(work, path, at);
        if (!found.length)
            continue;
        drafter->tries[class_of(found.length)]++;
        drafter->hits[class_of(found.length)] += found.source->at[found.next] == path->at[at];
    }
    drafter->learned = path->count;
}

/* A right guess spares the job's share of a pass and a row; any guess costs a row. The margin is
 * there because other guesses have made the average token cheaper than that. */
static double chance_that_pays(const mw_work *work) {
    const double margin = 1.4;
    return margin / (work->engine->pass_cost / (double)MW_MAX(*work->live, 1) + 1);
}

static bool draft_from_text(mw_drafter *drafter, const mw_work *work, mw_tokens *path,
                            size_t most) {
    double least = chance_that_pays(work), chance = 1;
    learn(drafter, work, path);
    match found = find_match(work, path, path->count);
    /* A match in the path itself may run on into the draft, as it does in a loop. */
    for (; found.length && most > 0 && found.next < found.source->count; most--) {
        mw_token token = found.source->at[found.next++];
        chance *= hit_rate(drafter, found.length++);
        if (token == MW_NO_TOKEN || chance < least)
            break;
        if (!MW_PUSH(path, token))
            return false;
    }
    return true;
}

static bool extend(mw_drafter *drafter, const mw_work *work, mw_tokens *path, size_t most) {
    const size_t long_enough = 3; /* to be better than a model's, which costs passes of its own */
    size_t length = path->count;
    if (!most || chance_that_pays(work) >= 1 || work->engine->pass_cost < 1)
        return true;
    if (!draft_from_text(drafter, work, path, most))
        return false;
    if (!work->draft || *work->live > 1 || path->count - length >= MW_MIN(long_enough, most))
        return true;
    path->count = length;
    return work->draft(work->owner, path, most);
}

/* How many of the draft's bytes the rules would let stand without ending the text. */
static size_t useful_bytes(const mw_sequence *s, mw_text text, bool one_line) {
    const char *line_end = one_line ? memchr(text.bytes, '\n', text.length) : NULL;
    text.length = line_end ? (size_t)(line_end - text.bytes) : text.length;
    mw_addition addition = {.choice.token = MW_NO_TOKEN, .text = text};
    mw_rules_cut(s, &addition);
    addition.text.length -= addition.finish != MW_FINISH_NONE;
    return mw_rules_accept(s, addition.text);
}

mw_status mw_ask_for_draft(mw_drafter *drafter, mw_sequence *s, bool one_line) {
    const mw_work *work = s->work;
    mw_bytes *text = &drafter->text;
    size_t first = s->path.count, most = MW_MIN((size_t)work->settings->draft, mw_room(s) - 1);
    bool drafted = extend(drafter, work, &s->path, most);
    size_t end = s->path.count;
    s->path.count = first;
    text->count = 0;
    MW_ALLOCATED(drafted && MW_RESERVE(text, 1) &&
                     mw_append_spelling(work->vocab, s->path.at + first, end - first, text),
                 work->error);
    size_t left = useful_bytes(s, (mw_text){text->at, text->count}, one_line);
    for (mw_need need = {.path = s->path.at, first, s->key}; need.length < end;) {
        size_t length = mw_spelled_length(work->vocab, s->path.at[need.length]);
        if (!length || length > left)
            break;
        left -= length;
        need.key = mw_key_after(need.key, &s->path.at[need.length++], 1);
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_OK;
}

static void forget_old_answers(mw_answers *answers) {
    if (answers->ids.count <= 2 * (size_t)SEARCHED_TOKENS)
        return;
    size_t first = answers->ids.count - SEARCHED_TOKENS;
    memmove(answers->ids.at, answers->ids.at + first, SEARCHED_TOKENS * sizeof(mw_token));
    memmove(answers->scopes.at, answers->scopes.at + first, SEARCHED_TOKENS * sizeof(uint64_t));
    answers->ids.count = answers->scopes.count = SEARCHED_TOKENS;
}

/* Short of memory, it only forgets. */
void mw_draft_remember(const mw_work *work, const mw_tokens *path, size_t count) {
    const size_t fewest = 4, lead = 8;
    mw_answers *answers = work->answers;
    size_t kept = MW_MIN(MW_MIN(count + lead, path->count), (size_t)SEARCHED_TOKENS);
    size_t end = answers->ids.count + kept + 1;
    if (count < fewest || !MW_RESERVE(&answers->ids, end) || !MW_RESERVE(&answers->scopes, end))
        return;
    mw_copy(answers->ids.at + answers->ids.count, path->at + path->count - kept,
            kept * sizeof(mw_token));
    answers->ids.at[end - 1] = MW_NO_TOKEN;
    answers->ids.count = end;
    while (answers->scopes.count < end)
        answers->scopes.at[answers->scopes.count++] = mw_scope(work);
    forget_old_answers(answers);
}
