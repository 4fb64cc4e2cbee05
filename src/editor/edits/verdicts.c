#include "editor/edits/verdicts.h"

#include "text/characters.h"

void mw_note_proposal(mw_verdicts *verdicts, const mw_buffer *file, mw_proposal_key key,
                      mw_replacement edit) {
    mw_text text = mw_buffer_text(file);
    if (key.proposal != verdicts->offered.key.proposal)
        verdicts->shown_count++;
    verdicts->offered = (mw_offered_edit){key, text.length, mw_hash_bytes(text)};
    verdicts->begin = edit.begin;
    verdicts->length_if_taken = text.length - (edit.end - edit.begin) + edit.with.length;
    if (!mw_set_bytes(&verdicts->text, edit.with))
        verdicts->offered = (mw_offered_edit){0};
}

void mw_follow_proposals(mw_verdicts *verdicts, const mw_buffer *file) {
    mw_text text = mw_buffer_text(file);
    uint64_t own = mw_file_key(file);
    for (size_t i = 0; i < MW_UNDONE_EDITS; i++) {
        mw_offered_edit *taken = &verdicts->taken[i];
        if (taken->key.file == own && taken->length == text.length &&
            taken->hash == mw_hash_bytes(text)) {
            mw_decline(verdicts, taken->key);
            *taken = (mw_offered_edit){0};
        }
    }
    if (verdicts->offered.key.file == own && text.length == verdicts->length_if_taken &&
        mw_starts_with(mw_part(text, verdicts->begin, text.length), mw_text_of(verdicts->text)) &&
        mw_hash_bytes(text) != verdicts->offered.hash) {
        verdicts->taken[verdicts->taken_count++ % MW_UNDONE_EDITS] = verdicts->offered;
        verdicts->offered = (mw_offered_edit){0};
    }
}

void mw_decline(mw_verdicts *verdicts, mw_proposal_key key) {
    if (MW_RESERVE(&verdicts->declined, verdicts->declined.count + 1))
        verdicts->declined.at[verdicts->declined.count++] = key;
}

bool mw_is_declined(const mw_verdicts *verdicts, mw_proposal_key key) {
    for (size_t i = 0; i < verdicts->declined.count; i++)
        if (verdicts->declined.at[i].proposal == key.proposal)
            return true;
    return false;
}

size_t mw_count_declines(const mw_verdicts *verdicts, uint64_t lesson) {
    size_t count = 0;
    for (size_t i = 0; i < verdicts->declined.count; i++)
        if (verdicts->declined.at[i].lesson == lesson)
            count++;
    return count;
}

void mw_forget_verdicts(mw_verdicts *verdicts, const mw_buffer *file) {
    uint64_t own = mw_file_key(file);
    size_t kept = 0;
    for (size_t i = 0; i < verdicts->declined.count; i++)
        if (verdicts->declined.at[i].file != own)
            verdicts->declined.at[kept++] = verdicts->declined.at[i];
    verdicts->declined.count = kept;
    for (size_t i = 0; i < MW_UNDONE_EDITS; i++)
        if (verdicts->taken[i].key.file == own)
            verdicts->taken[i] = (mw_offered_edit){0};
    if (verdicts->offered.key.file == own)
        verdicts->offered = (mw_offered_edit){0};
}

void mw_verdicts_release(mw_verdicts *verdicts) {
    free(verdicts->declined.at);
    free(verdicts->text.at);
}
