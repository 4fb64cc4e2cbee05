#include "sample/dry.h"

#include <float.h>

/* Past this the penalty has long been more than any logit, unless its base is about 1. */
enum {
    LONGEST_REPEAT = 2048
};

static bool breaker_at(const mw_settings *settings, size_t index, mw_text *breaker) {
    static const char usual[] = "\n:\"*";
    size_t given = settings->dry_breakers.ends.count;
    if (index >= (given ? given : strlen(usual)))
        return false;
    *breaker = given ? mw_string_at(&settings->dry_breakers, index) : (mw_text){usual + index, 1};
    return true;
}

/* How many further tokens a breaker takes that starts in the first of these; SIZE_MAX for none. */
static size_t breaker_reach(const mw_vocab *vocab, mw_text breaker, const mw_token *ids,
                            size_t count) {
    for (size_t start = 0; start < vocab->pieces[*ids].length; start++) {
        size_t matched = 0, skipped = start;
        for (size_t reach = 0; reach < count; reach++, skipped = 0) {
            mw_piece piece = vocab->pieces[ids[reach]];
            size_t length = MW_MIN(piece.length - skipped, breaker.length - matched);
            if (length && memcmp(piece.bytes + skipped, breaker.bytes + matched, length) != 0)
                break;
            matched += length;
            if (matched == breaker.length)
                return reach;
        }
    }
    return SIZE_MAX;
}

/* How many of the last tokens come after every breaker. */
static size_t unbroken_length(const mw_settings *settings, const mw_vocab *vocab,
                              const mw_token *ids, size_t count) {
    mw_text breaker;
    for (size_t after = 0; after < count; after++) {
        size_t least = SIZE_MAX;
        for (size_t i = 0; breaker_at(settings, i, &breaker); i++) {
            size_t reach = breaker_reach(vocab, breaker, ids + count - 1 - after, after + 1);
            least = reach == SIZE_MAX ? least : MW_MIN(least, after - reach);
        }
        if (least != SIZE_MAX)
            return least;
    }
    return count;
}

void mw_apply_dry(const mw_settings *settings, mw_history history, mw_logits logits,
                  uint32_t *counts) {
    double window = settings->dry_penalty_last_n;
    size_t count = window < 0 ? history.length : MW_MIN(history.length, (size_t)window);
    size_t allowed = (size_t)settings->dry_allowed_length;
    size_t recent = MW_MIN(count, (size_t)LONGEST_REPEAT);
    const mw_token *ids = history.ids + history.length - count;
    size_t longest = unbroken_length(settings, history.vocab, ids + count - recent, recent);
    if (count <= allowed || longest < allowed)
        return;
    for (size_t next = 1; next < count; next++) {
        uint32_t same = 0;
        while (same < MW_MIN(next, longest) && ids[next - 1 - same] == ids[count - 1 - same])
            same++;
        if (same >= allowed)
            counts[ids[next]] = MW_MAX(counts[ids[next]], same + 1);
    }
    for (size_t next = 1; next < count; next++) {
        size_t id = (size_t)ids[next];
        if (counts[id] && unbroken_length(settings, history.vocab, &ids[next], 1) == 1) {
            double growth = pow(settings->dry_base, (double)(counts[id] - 1 - allowed));
            double penalty = fmin(settings->dry_multiplier * growth, FLT_MAX / 2);
            mw_add_to_logit(logits, id, -penalty);
        }
        counts[id] = 0;
    }
}
