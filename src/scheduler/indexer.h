/* Keeps a project in step with its folders and an editor's open files. A thread of its own reads
 * and tokenizes them, and the session's thread takes the results between passes. It looks at the
 * disk only when it is told that someone is at work, so an idle one uses no CPU. */
#ifndef MW_INDEXER_H
#define MW_INDEXER_H

#include "folder/scan.h"

typedef struct mw_indexer mw_indexer;

/* The project must have its folders. */
mw_status mw_indexer_start(mw_project *project, mw_indexer **indexer, mw_error *error);
void mw_indexer_stop(mw_indexer *indexer);

/* ---- On any thread ---- */

/* Asks for a look at the disk: `now`, or else if the last was a while ago. `near` may be NULL. */
void mw_indexer_look(mw_indexer *indexer, const char *near, bool now);
/* An open file's text stands in for the disk's, until it is closed. */
void mw_indexer_open(mw_indexer *indexer, const char *name, mw_text text);
void mw_indexer_close(mw_indexer *indexer, const char *name);

/* ---- On the session's thread ---- */

/* Readable when there is something to take. */
int mw_indexer_descriptor(const mw_indexer *indexer);
bool mw_indexer_has_news(const mw_indexer *indexer);
/* Puts a few finished files into the project. It fails only once, when the first limit is passed.
 */
mw_status mw_indexer_take(mw_indexer *indexer, mw_error *error);

typedef struct {
    size_t done, total; /* files, since it was last complete */
    bool is_complete;
} mw_index_progress;
mw_index_progress mw_indexer_progress(mw_indexer *indexer);

#endif
