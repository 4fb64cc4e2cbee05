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

/* All the keystrokes in one line. */
typedef struct {
    size_t line; /* where it starts */
    mw_bytes old;
    uint64_t time;
} mw_line_edit;

/* Hashes of a proposal, and of the change that it would make. */
typedef struct {
    uint64_t proposal, change;
} mw_proposal_key;

typedef struct {
    MW_ARRAY(mw_written_part) written;
    MW_ARRAY(mw_line_edit) edits;
    MW_ARRAY(mw_proposal_key) declined;
} mw_recent;

enum {
    MW_NEAR_BYTES = 80,   /* written parts that lie closer than a line's length are one */
    MW_LONGEST_LINE = 500 /* that is learnt from, or proposed for; longer ones are data */
};

/* Call these with the text before a change, and with the text after it. */
void mw_recent_note(mw_recent *recent, mw_text text, mw_replacement r);
void mw_recent_forget_undone(mw_recent *recent, mw_text text);
void mw_recent_decline(mw_recent *recent, mw_proposal_key key);
void mw_recent_release(mw_recent *recent);

#endif
