/* What became of proposals: which were declined, and which were taken and could yet be undone. */
#ifndef MW_EDITS_VERDICTS_H
#define MW_EDITS_VERDICTS_H

#include "editor/buffer.h"

/* Hashes of a file's name, of a proposal in it, and of its lesson. */
typedef struct {
    uint64_t file, proposal, lesson;
} mw_proposal_key;

/* A proposal, and its file as that was before. */
typedef struct {
    mw_proposal_key key;
    size_t length;
    uint64_t hash;
} mw_offered_edit;

enum {
    MW_UNDONE_EDITS = 16 /* how far back an undo declines */
};

typedef struct {
    MW_ARRAY(mw_proposal_key) declined;
    mw_offered_edit offered; /* the last */
    size_t length_if_taken, begin;
    mw_bytes text; /* that would then stand at `begin` */
    mw_offered_edit taken[MW_UNDONE_EDITS];
    size_t shown_count, taken_count;
} mw_verdicts;

static inline uint64_t mw_file_key(const mw_buffer *file) {
    return mw_hash_bytes(mw_string_text(file->path ? file->path : file->id));
}

void mw_note_proposal(mw_verdicts *verdicts, const mw_buffer *file, mw_proposal_key key,
                      mw_replacement edit);
/* Call after each change. Editors do not say when an edit is taken or undone, but the text shows
 * it. */
void mw_follow_proposals(mw_verdicts *verdicts, const mw_buffer *file);
void mw_decline(mw_verdicts *verdicts, mw_proposal_key key);
bool mw_is_declined(const mw_verdicts *verdicts, mw_proposal_key key);
size_t mw_count_declines(const mw_verdicts *verdicts, uint64_t lesson);
/* When it is closed. */
void mw_forget_verdicts(mw_verdicts *verdicts, const mw_buffer *file);
void mw_verdicts_release(mw_verdicts *verdicts);

#endif
