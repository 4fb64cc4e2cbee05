/* A list of texts, and which of them a continuation counts for. */
#ifndef MW_LIST_H
#define MW_LIST_H

#include "text/matcher.h"

#define MW_NO_OPTION SIZE_MAX

typedef struct {
    mw_strings texts;
    mw_matcher trie;   /* parents before children */
    size_t *option_at; /* for each of its states */
} mw_list;

static inline size_t mw_option_count(const mw_list *list) {
    return list->texts.ends.count;
}

/* Call once the texts are in. Two that are the same are refused. */
mw_status mw_list_index(mw_list *list, mw_error *error);
void mw_list_release(mw_list *list);

/* A text counts for the longest option that it starts with. One that ends in a word must be
 * followed by no more of it. */
typedef struct {
    size_t sure;  /* the longest that it is known to match, or MW_NO_OPTION */
    size_t maybe; /* a longer one that waits for the next character */
    bool grows;   /* longer ones start with it: those under `state` */
    uint32_t state;
} mw_standing;

mw_standing mw_list_judge(const mw_list *list, mw_text text, bool ended);

static inline bool mw_is_settled(mw_standing standing) {
    return !standing.grows && standing.maybe == MW_NO_OPTION;
}

#endif
