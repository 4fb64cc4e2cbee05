/* A rule is a table of optional functions, which the generate loop calls. To add one, write its
 * file and give it a line in table.inc. */
#ifndef MW_RULE_H
#define MW_RULE_H

#include "rows/chain.h"
#include "rules/constraints.h"
#include "rules/corrections.h"
#include "search/cover.h"

typedef struct mw_rule mw_rule;

enum {
#define RULE(name) MW_INDEX_OF_RULE_##name,
#include "rules/table.inc"
#undef RULE
    MW_RULE_COUNT
};

/* Each rule, with what its set-up has made for one request. */
typedef struct {
    struct {
        const mw_rule *rule;
        void *shared;
    } at[MW_RULE_COUNT];
} mw_ready_rules;

/* What the rules say of the text so far. */
typedef struct {
    bool is_valid;     /* as a whole text */
    bool may_end;      /* it is valid, and no rule wants more of it */
    bool is_undecided; /* its end may yet be taken back, so this is no checkpoint */
    size_t held;       /* its last bytes that may yet be cut off */
} mw_progress;

/* One completion in the making, as its rules see it. */
typedef struct {
    const mw_work *work;
    const mw_prompt *prompt;
    const mw_constraints *constraints;
    const mw_ready_rules *ready;
    mw_result *result;
    uint64_t stream; /* fixes its randomness */

    mw_tokens path;
    mw_key key;
    mw_steps steps;
    mw_bytes text;  /* the new bytes: those that the path spells, and then any that are forced */
    size_t spelled; /* how many of them the path spells */
    size_t typed;   /* the prompt's last bytes, which the path has yet to spell */
    mw_progress progress;

    mw_search search; /* over the prompt's tail */
    mw_cover_draw cover_draw;
    size_t restarts;  /* of those two */
    mw_prompt split;  /* the path, and then the bytes that it does not spell yet */
    bool needs_split; /* text was forced since that was made */

    mw_corrections corrections;
    size_t attempts, most_attempts; /* from the last checkpoint */
    size_t row_users; /* how many rules need each token's row, so that no text may be forced */
    bool masks_late;  /* what a grammar refuses is found by drawing it */
    bool is_complete; /* nothing follows the text */
    bool is_stuck;    /* no token is left to draw, and there is none to take back */

    struct mw_active_rule {
        const mw_rule *rule;
        void *state;
    } rules[MW_RULE_COUNT];
    size_t rule_count;
    bool edits_rows; /* some rule does */
} mw_sequence;

/* The tokens that could come next: a whole row, or with `typed` the covers of one node. */
typedef struct {
    mw_logits weights; /* by token id; covers by their place in the range */
    mw_range range;
    size_t typed;
} mw_next_tokens;

static inline size_t mw_weight_index(const mw_vocab *vocab, mw_next_tokens next, size_t position) {
    return next.typed ? position - next.range.begin : (size_t)vocab->sorted[position];
}

/* What a token would do to the text. */
typedef struct {
    mw_choice choice;
    mw_text text;     /* what it adds, up to the end of a stop string */
    size_t kept;      /* the text's length afterwards */
    mw_finish finish; /* why it would end the text, if it would */
    size_t stop_index;
} mw_addition;

/* What the rules make of a token that was drawn. Both factors are logs, and at most 0. */
typedef struct {
    double in_row; /* what `penalize` would have added to it */
    double own;    /* what no edit of the row foresees */
    bool is_last;  /* no token could follow it */
    bool redraw;   /* the row was edited wrongly, and that has been mended */
} mw_verdict;

/* One text of a list. */
typedef struct {
    mw_text text;
    size_t tokens;
    bool may_grow; /* a longer one starts with it */
} mw_option;

typedef mw_status (*mw_row_edit)(void *state, mw_sequence *s, mw_next_tokens *next);

/* A function that lacks a row returns MW_RUNNING, and is called again. */
struct mw_rule {
    /* Makes what all of a request's samples share and only read, on any thread. A rule that has
     * this hook applies if it makes anything. One that lacks it has `applies`. */
    mw_status (*set_up)(const mw_work *work, const mw_prompt *prompt, void **shared);
    void (*free_shared)(void *shared);
    bool (*applies)(const mw_sequence *s);

    size_t state_size; /* for each sample; it starts zeroed */
    mw_status (*begin)(void *state, void *shared, mw_sequence *s);
    void (*release)(void *state);

    /* The sequence has grown or gone back. Catch up with it, and amend its `progress`. */
    mw_status (*follow)(void *state, mw_sequence *s);
    /* Before each draw. It may force text, or say that the text is complete. */
    mw_status (*prepare)(void *state, mw_sequence *s);

    /* These change the weights, in this order. Past a checkpoint, `penalize` waits until a token
     * that it lowers has been drawn: sooner, it would hide how much the tokens before have lost. */
    mw_row_edit edit, penalize, raise;

    /* How many of these bytes may follow the text. Where the text may end, a token that is not
     * accepted in full ends it. */
    size_t (*accept)(void *state, mw_text text);
    /* May end the text inside an addition, whose token is MW_NO_TOKEN if it stands for several. */
    void (*cut)(void *state, const mw_sequence *s, mw_addition *addition);
    mw_status (*judge)(void *state, mw_sequence *s, const mw_addition *addition,
                       mw_verdict *verdict);
    /* The log factor of a text that would be forced whole. */
    double (*weigh)(void *state, const mw_sequence *s, mw_option option);
};

#endif
