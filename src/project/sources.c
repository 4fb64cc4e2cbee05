#include "project/sources.h"

#include "text/characters.h"
#include "text/utf8.h"

enum {
    STEP = 1 << 15 /* each side keeps one or two of these, so that its far end seldom moves */
};

static size_t kept_of(size_t length) {
    return length > STEP ? STEP + length % STEP : length;
}

static mw_status tokenize(const mw_work *work, mw_text text, mw_tokens *ids) {
    bool aligned;
    return text.length ? mw_documents_encode(work->documents, work->vocab, text.bytes, text.length,
                                             MW_CONTINUING, ids, &aligned, work->error)
                       : MW_OK;
}

mw_text mw_typed_word(const mw_sources *s) {
    size_t start = s->cursor;
    while (start > 0 &&
           (mw_is_word_byte((unsigned char)s->text.at[start - 1]) || s->text.at[start - 1] == '$'))
        start--;
    return mw_part(mw_text_of(s->text), start, s->cursor);
}

static bool keep_listed(mw_sources *s, const mw_request *request) {
    mw_text typed = mw_typed_word(s);
    for (size_t i = 0; i < request->name_count; i++) {
        mw_text name = request->names[i];
        if (name.length && name.length <= MW_LONGEST_NAME && mw_starts_with(name, typed) &&
            !mw_strings_add(&s->listed, name))
            return false;
    }
    return true;
}

mw_status mw_sources_read(mw_sources *s, const mw_work *work, const mw_request *request,
                          mw_text before, unsigned *notes) {
    if (request->project && request->project->vocab != work->vocab)
        return mw_fail(work->error, MW_ERROR_ARGUMENT,
                       "the project was made for another vocabulary");
    if (!work->settings->repeats && !request->name_count)
        return MW_OK;
    if (work->engine->partial_rows) {
        if (request->project || request->name_count)
            *notes |= MW_NOTE_NO_PROJECT;
        return MW_OK;
    }
    if (mw_project_is_all_ignored(request->project))
        *notes |= MW_NOTE_ALL_IGNORED;
    s->are_mixed = true;
    s->has_repeats = work->settings->repeats != 0;
    s->cursor = kept_of(before.length);
    MW_ALLOCATED(MW_RESERVE(&s->text, 1) &&
                     MW_APPEND(&s->text, before.bytes + before.length - s->cursor, s->cursor) &&
                     MW_APPEND(&s->text, request->suffix, kept_of(request->suffix_length)) &&
                     MW_APPEND(&s->filename, request->filename.bytes, request->filename.length),
                 work->error);
    MW_ALLOCATED(keep_listed(s, request), work->error);
    if (!s->has_repeats)
        return MW_OK;
    s->project = mw_project_hold(request->project);
    mw_text text = {s->text.at, s->text.count};
    MW_TRY(tokenize(work, mw_part(text, 0, mw_line_start(text, s->cursor)), &s->above));
    return tokenize(work, mw_part(text, mw_line_end(text, s->cursor), text.length), &s->below);
}

void mw_sources_release(mw_sources *s) {
    mw_project_free(s->project);
    mw_strings_release(&s->listed);
    free(s->filename.at);
    free(s->text.at);
    free(s->above.at);
    free(s->below.at);
}
