#include "project/sharing.h"

#include "base/limits.h"
#include "text/characters.h"
#include "text/encode.h"
#include "text/secrets.h"
#include "text/utf8.h"

enum {
    HEADER_BYTES = 400,       /* in which tools say that they made a file */
    LONGEST_USUAL_LINE = 500, /* on average; minified code and data have longer ones */
    SHORT_FILE_BYTES = 4096   /* which may well be one paragraph that a person wrote */
};

/* ---- Files ---- */

bool mw_is_generated(mw_text text) {
    static const char *const marks[] = {"@generated", "DO NOT EDIT", "utomatically generated",
                                        "uto-generated"};
    size_t lines = 1, too_few = text.length / (LONGEST_USUAL_LINE + 1);
    for (size_t i = 0; i < MW_COUNT(marks); i++)
        if (memmem(text.bytes, MW_MIN(text.length, HEADER_BYTES), marks[i], strlen(marks[i])))
            return true;
    for (size_t at = 0; at < text.length && lines <= too_few; at++)
        if (mw_ends_line((unsigned char)text.bytes[at]))
            lines++;
    return text.length > SHORT_FILE_BYTES && lines <= too_few;
}

static const char *why_left_out(mw_snippet file) {
    if (mw_is_secret(file))
        return "holds secrets";
    if (memchr(file.text.bytes, 0, file.text.length))
        return "is binary, or UTF-16";
    return mw_is_generated(file.text) ? "is generated" : NULL;
}

static mw_status tokenize_between_blanks(const mw_vocab *vocab, mw_text text, mw_tokens *ids,
                                         mw_error *error) {
    for (size_t begin = 0; begin < text.length;) {
        const char *blank = memchr(text.bytes + begin, MW_BLANKED, text.length - begin);
        size_t end = blank ? (size_t)(blank - text.bytes) : text.length;
        MW_TRY(mw_encode(vocab, text.bytes + begin, end - begin, MW_CONTINUING, ids, error));
        MW_ALLOCATED(!blank || MW_PUSH(ids, MW_NO_TOKEN), error);
        for (begin = end; begin < text.length && text.bytes[begin] == MW_BLANKED;)
            begin++;
    }
    return MW_OK;
}

mw_status mw_share_file(const mw_vocab *vocab, mw_snippet file, mw_shared_file *shared,
                        mw_error *error) {
    mw_text text = file.text;
    int shown = (int)MW_MIN(file.filename.length, 200);
    if (text.length > MW_MAX_FILE_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "%.*s is over %d MiB", shown, file.filename.bytes,
                       MW_MAX_FILE_BYTES >> 20);
    const char *why = why_left_out(file);
    if (why)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%.*s is left out, since it %s", shown,
                       file.filename.bytes, why);
    text = mw_part(text, mw_utf8_mark(text.bytes, text.length), text.length);
    MW_ALLOCATED(mw_blank_secrets(text, 0, text.length, &shared->text), error);
    return tokenize_between_blanks(vocab, (mw_text){shared->text.at, shared->text.count},
                                   &shared->ids, error);
}

void mw_shared_file_release(mw_shared_file *shared) {
    free(shared->text.at);
    free(shared->ids.at);
}

/* ---- Snippets ---- */

bool mw_may_share(const mw_project_origin *origin, mw_snippet snippet) {
    char name[4096] = "";
    if (mw_is_secret(snippet) || snippet.filename.length >= sizeof name)
        return false;
    mw_copy(name, snippet.filename.bytes, snippet.filename.length);
    return !*name || !origin || !origin->leaves_out || !origin->leaves_out(origin->user, name);
}

bool mw_share_snippets(const mw_project_origin *origin, mw_text own_name, const mw_snippet *given,
                       size_t count, mw_shared_snippets *shared) {
    mw_bytes *texts = &shared->texts;
    size_t bytes = 1;
    for (size_t i = 0; i < count; i++)
        bytes += given[i].text.length;
    if (!MW_RESERVE(&shared->all, count) || !MW_RESERVE(texts, bytes)) /* so that none moves */
        return false;
    for (size_t i = 0; i < count; i++) {
        mw_snippet snippet = given[i];
        size_t start = texts->count;
        if (!own_name.length || !mw_same_text(own_name, snippet.filename)) {
            if (!mw_may_share(origin, snippet))
                continue;
            if (!mw_omit_secrets(snippet.text, 0, snippet.text.length, texts))
                return false;
            snippet.text = (mw_text){texts->at + start, texts->count - start};
        }
        shared->all.at[shared->all.count++] = snippet;
    }
    return true;
}

void mw_shared_snippets_release(mw_shared_snippets *shared) {
    free(shared->all.at);
    free(shared->texts.at);
}
