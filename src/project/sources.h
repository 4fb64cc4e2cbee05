/* The text that a request mixes into the model's rows: its own file, and a project. */
#ifndef MW_SOURCES_H
#define MW_SOURCES_H

#include "project/project.h"
#include "rows/work.h"

typedef struct {
    bool are_mixed;
    bool has_repeats;    /* or else only the listed names are mixed in */
    mw_strings listed;   /* those of the request's names that the typed word could become */
    mw_project *project; /* held; or NULL */
    mw_bytes filename;
    mw_bytes text; /* of the file, as far as it is near */
    size_t cursor;
    /* The cursor's own line is left out, since its last tokens are not settled. */
    mw_tokens above, below;
} mw_sources;

/* `before` stands in for the request's text. It reads nothing of the project, so any thread may. */
mw_status mw_sources_read(mw_sources *sources, const mw_work *work, const mw_request *request,
                          mw_text before, unsigned *notes);
/* The word that ends at the cursor, which may be empty. */
mw_text mw_typed_word(const mw_sources *sources);
void mw_sources_release(mw_sources *sources);

#endif
