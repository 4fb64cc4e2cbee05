/* Parts of the open files that lead a prompt: what the person has lately written, and for a model
 * that fills in the middle, code that resembles that at the cursor. */
#ifndef MW_EDITOR_SNIPPETS_H
#define MW_EDITOR_SNIPPETS_H

#include "editor/buffer.h"

/* Each owns its name and its text. */
typedef MW_ARRAY(mw_snippet) mw_snippets;

/* These append, the most useful last. Only the current file's parts keep their secret values. Short
 * of memory, they find fewer. */
void mw_add_similar_snippets(mw_snippets *snippets, mw_buffer_list open, const mw_buffer *current,
                             size_t cursor);
void mw_add_recent_snippets(mw_snippets *snippets, mw_buffer_list open, const mw_buffer *current,
                            size_t cursor);
void mw_snippets_release(mw_snippets *snippets);

#endif
