/* The documents that an editor has open, kept in step with its changes. */
#ifndef MW_EDITOR_BUFFER_H
#define MW_EDITOR_BUFFER_H

#include "editor/recent.h"
#include "text/matcher.h"

enum {
    MW_MAX_BUFFER_BYTES = 16 << 20,
    MW_MAX_OPEN_BYTES = 1 << 30
};

typedef struct {
    char *id;         /* the editor's own name for it, such as a URI */
    char *path;       /* NULL unless it is a file on this machine */
    char *language;   /* the editor's name for that; or NULL */
    const char *name; /* in the project; otherwise its path or its id */
    int64_t version;  /* the editor's count of its changes, if it `has_version` */
    bool has_version;
    mw_strings earlier_cells; /* in a notebook: the ids of those before it, in order */

    mw_bytes text;
    mw_recent recent;
    bool is_lost;    /* it is too large, or a change was missed: nothing is suggested in it */
    bool is_private; /* it serves only itself */
    bool is_closed;  /* the editor does not have it; it was read from the disk for a next edit */
    bool is_indexed; /* the project has been sent its present text */
} mw_buffer;

typedef MW_ARRAY(mw_buffer *) mw_buffer_list;

typedef struct {
    mw_buffer_list all; /* in the order in which they were opened */
    size_t bytes;
    uint64_t clock; /* it moves with any change to any of them */
} mw_buffers;

/* What an editor says of a document that it opens. The path and the language may be NULL. */
typedef struct {
    const char *id, *path, *language;
    mw_text text;
} mw_opened;

static inline mw_text mw_buffer_text(const mw_buffer *buffer) {
    return mw_text_of(buffer->text);
}

/* NULL if it is not open. */
mw_buffer *mw_buffers_find(const mw_buffers *buffers, mw_text id);
/* NULL if memory is short. */
mw_buffer *mw_buffers_open(mw_buffers *buffers, mw_opened opened);
void mw_buffers_close(mw_buffers *buffers, mw_buffer *buffer);
void mw_buffers_release(mw_buffers *buffers);

/* Makes a change, and gives the part of it that differed, since some editors send the whole file.
 * A buffer that was lost is empty, and comes back with its whole text. */
mw_replacement mw_buffers_replace(mw_buffers *buffers, mw_buffer *buffer, mw_replacement r);
void mw_buffers_lose(mw_buffers *buffers, mw_buffer *buffer);

#endif
