/* What an editor holds, and what passes between it and its client. */
#ifndef MW_EDITOR_STATE_H
#define MW_EDITOR_STATE_H

#include "editor/edits/proposals.h"
#include "editor/places.h"
#include "editor/usage.h"
#include "editor/workspace.h"
#include "questions/inline/gain.h"
#include "scheduler/scheduler.h"
#include "settings/settings.h"

/* What the model can be asked for. A new request ends the older one of its kind. */
typedef enum {
    MW_GHOST_TEXT,
    MW_WORD_MENU,   /* the same text and the likeliest words, for editors that show only a menu */
    MW_PREFETCH,    /* fills the cache after a change, for the request that will come */
    MW_LONG_WINDOW, /* reads it in the background, after a short one has answered */
    MW_GHOST_KINDS
} mw_ghost_kind;

typedef struct {
    mw_ghost_kind kind;
    mw_buffer *buffer;    /* any change to it ends the request */
    size_t begin, end;    /* of the text that is to be replaced; both are the cursor if none is */
    mw_text lead;         /* what stands in for that text, such as the selected entry of a menu */
    bool is_invoked;      /* by hand */
    bool waits_for_lines; /* or else it gets only those later lines that have been computed */
    const mw_text *names; /* that are valid at the cursor */
    size_t name_count;
} mw_ghost_request;

/* It holds only during the call that gives it. */
typedef struct {
    /* Each item replaces the text from `begin` to `end`, with the `lead` and then its own text. */
    mw_ghost_request request;
    const mw_suggestion *items; /* none if the request was ended before its answer */
    size_t count;
    bool is_from_short_window;
    bool may_grow;                /* a request that waits for lines could get more */
    const mw_possible_ends *ends; /* among which the first item's was chosen; or NULL */
    const mw_error *failure;      /* or NULL */
} mw_ghost_answer;

/* These run on the editor's thread, but for the last. Any may be NULL. */
typedef struct {
    /* Comes once for each request for ghost text or a menu. It must not call into the editor. */
    void (*on_answer)(void *user, const mw_ghost_answer *answer);
    void (*on_warning)(void *user, const char *message);
    void (*on_indexing)(void *user, mw_index_progress progress);
    bool (*has_input)(void *user); /* as the scheduler asks it */
    void *user;
} mw_editor_client;

/* A proposal as one replacement, and as one for each of its places. Each is narrowed to the words
 * that differ. */
typedef struct {
    const mw_proposal *proposal; /* NULL if there is none */
    mw_replacement whole, parts[1 + MW_MOST_LINKS];
    mw_bytes text; /* holds the first one's */
} mw_next_edit;

typedef struct mw_pending_ghost mw_pending_ghost;

typedef struct {
    mw_editor_client client;
    mw_settings settings; /* of `inline` */
    mw_buffers buffers;
    mw_workspace workspace;
    bool has_warned; /* of the project, which it does only once */
    mw_places places;
    mw_scheduler scheduler; /* without a session while there is no model */
    mw_pending_ghost *pending[MW_GHOST_KINDS];
    mw_editor_usage usage;
    mw_verdicts verdicts;

    /* The last search for a next edit. */
    mw_closed_files closed;
    mw_proposals proposals;
    mw_next_edit next_edit;
    uint64_t searched_for; /* a hash of all that it depends on; 0 for nothing */
} mw_editor;

#endif
