/* What a question is to the session, which knows nothing else of any of them. */
#ifndef MW_QUESTION_H
#define MW_QUESTION_H

#include "project/sources.h"
#include "rules/table.h"

/* What a request's samples share. It is made once, on any thread, and then only read. */
typedef struct {
    mw_prompt prompt;   /* the one that results show */
    mw_prompt further;  /* for a question that goes on from it to a longer one */
    mw_sources sources; /* if the question reads them; the session then mixes them into its rows */
    mw_constraints constraints; /* if the question builds them */
    mw_ready_rules rules;       /* if it writes text */
    bool is_hurried;            /* idle work follows, so later lines are left to that */
    void *own;                  /* the question's, of `setup_size` zeroed bytes */
} mw_setup;

/* What one job starts from. All of it outlives the job's state. */
typedef struct {
    mw_work *work;
    const mw_setup *setup;
    mw_result *result; /* with the prompt and the seed filled in */
    uint64_t sample;
    bool (*on_text)(void *user, const mw_chunk *chunk);
    void *user;
} mw_start;

typedef struct {
    const char *name;
    /* A setting that is given must be among these or in one of these groups, or it is
     * refused. So a new setting is never ignored. */
    mw_setting_set honours;
    unsigned no_bearing; /* nobody expects these to change the answer */
    unsigned noted;      /* these change nothing either, and MW_NOTE_RAW_MODEL says so */

    bool takes_suffix;  /* and snippets */
    bool takes_project; /* and a file's name, and the names that are valid */

    size_t setup_size, state_size;
    /* Gives the settings this question's own defaults, before the engine sees them; may be NULL. */
    mw_status (*adjust)(mw_settings *settings, const mw_engine_traits *engine, mw_error *error);
    mw_status (*set_up)(const mw_work *work, const mw_request *request, mw_setup *setup);
    void (*release_setup)(void *own); /* may be NULL */

    /* The state starts zeroed, and may be released without having begun. */
    mw_status (*begin)(void *state, const mw_start *start);
    /* MW_RUNNING while it waits for rows; without a need, it lets other jobs have their turn. */
    mw_status (*run)(void *state);
    /* Has the last word on how the job ended, begun or not; may be NULL. */
    mw_status (*end)(void *state, mw_status status, mw_result *result);
    void (*release)(void *state);
    /* How many tokens its path is likely still to gain; may be NULL. */
    size_t (*growth)(const void *state);
} mw_question_type;

/* What every question that searches a prompt honours. */
#define MW_PROMPT_SETTINGS                                                                         \
    .conditioning = 1, .tolerance = 1, .budget = 1, .tail_bytes = 1, .bos = 1, .parse_special = 1, \
    .truncate = 1, .timeout_ms = 1, .cache_rows = 1, .cache_salt = 1, .fim_placement = 1

/* The default threshold of MW_INLINE. docs/benchmarks.md shows what others would give. */
#define MW_INLINE_CONFIDENCE 0.5

/* NULL for an unknown question. */
const mw_question_type *mw_question_type_of(mw_question question);

#endif
