/* What a person has lately done in one file: the text that they wrote, and the lines that they
 * changed. Each record moves with the text around it. */
#ifndef MW_EDITOR_RECENT_H
#define MW_EDITOR_RECENT_H

#include "base/base.h"

/* One change to a text. */
typedef struct {
    size_t begin, end;
    mw_text with;
    uint64_t time;   /* on the clock of all open files */
    bool is_by_hand; /* and not by a tool, such as a formatter */
} mw_replacement;

/* Text that was written, and is still there. */
typedef struct {
    size_t begin, end;
    uint64_t time;
} mw_written_part;

/* All the changes to a few neighbouring lines: those that stand there now, and those that did. Both
 * are whole lines, and either may be none. */
typedef struct {
    size_t begin, end;
    mw_bytes old;
    uint64_t time;
    bool is_pasted; /* several of its lines were rewritten at once */
} mw_hunk;

typedef struct {
    MW_ARRAY(mw_written_part) written;
    MW_ARRAY(mw_hunk) hunks; /* the newest last */
} mw_recent;

enum {
    MW_NEAR_BYTES = 80,   /* written parts that lie closer than a line's length are one */
    MW_HUNK_LINES = 12,   /* more are new code, and no change that comes again */
    MW_LONGEST_LINE = 500 /* that is learnt from, or proposed for; longer ones are data */
};

/* Call these with the text before a change, and with the text after it. */
void mw_recent_note(mw_recent *recent, mw_text text, mw_replacement r);
void mw_recent_forget_undone(mw_recent *recent, mw_text text);
void mw_recent_release(mw_recent *recent);

#endif
