#include "sample/infill.h"

/* Pooling compares all pairs, so only this many take part. */
enum {
    MOST = 256
};

static bool begins(mw_piece start, mw_piece whole) {
    return start.kind == MW_TOKEN_TEXT && whole.kind == MW_TOKEN_TEXT && start.length &&
           start.length <= whole.length && !memcmp(start.bytes, whole.bytes, start.length);
}

/* Where one text begins another, the likelier takes both probabilities. */
static void pool(const mw_piece *texts, double *shares, size_t count) {
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count && shares[a] > 0; b++)
            if (a != b && shares[b] > 0 && begins(texts[a], texts[b])) {
                size_t winner = shares[b] > shares[a] ? b : a;
                shares[winner] = shares[a] + shares[b];
                shares[a + b - winner] = 0;
            }
}

/* Drops text under `floor`, and returns how many texts are left. */
static size_t drop_text(const mw_piece *texts, double *shares, size_t count, double floor) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (texts[i].kind != MW_TOKEN_END && shares[i] < floor)
            shares[i] = 0;
        left += texts[i].kind != MW_TOKEN_END && shares[i] > 0;
    }
    return left;
}

bool mw_infill_cut(mw_candidates *list, mw_candidate_text text, const void *context) {
    mw_candidates_rank(list, MOST);
    mw_candidates_weigh(list, 1);
    size_t count = list->count;
    mw_piece texts[MOST] = {0};
    double *shares = list->weights, ending = 0, left = 0;
    for (size_t i = 0; i < count; i++) {
        texts[i] = text(context, list->ids[i]);
        shares[i] /= list->total;
        ending += texts[i].kind == MW_TOKEN_END ? shares[i] : 0;
    }
    if (3 * ending * (double)count > 1 - ending)
        return false;
    pool(texts, shares, count);
    size_t survivors = drop_text(texts, shares, count, 0.2);
    if (!survivors)
        return false;
    for (size_t i = 0; i < count; i++)
        left += shares[i];
    drop_text(texts, shares, count, left / (double)(survivors + 1));
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (shares[i] > 0)
            mw_candidates_add(list, list->ids[i], list->values[i]);
    return list->count > 0;
}
