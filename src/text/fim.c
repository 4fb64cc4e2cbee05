#include "text/fim.h"

#include "base/limits.h"
#include "text/characters.h"
#include "text/encode.h"

enum {
    MOST_BYTES_A_TOKEN = 32 /* so that what cannot be kept is not tokenized */
};

typedef struct {
    const mw_vocab *vocab;
    mw_documents documents;
    mw_tokens *ids;
    mw_error *error;
    const mw_fim_parts *parts;
    const mw_token *markers;
} laying;

#define LITERAL(text) ((mw_text){text, sizeof(text) - 1})

mw_status mw_check_snippets(const mw_snippet *snippets, size_t count, mw_error *error) {
    if (count > MW_MAX_SNIPPETS)
        return mw_fail(error, MW_ERROR_LIMIT, "there may be at most %d snippets", MW_MAX_SNIPPETS);
    if (count && !snippets)
        return mw_fail(error, MW_ERROR_ARGUMENT, "the snippets are NULL");
    for (const mw_snippet *s = snippets; count > 0; s++, count--) {
        MW_TRY(mw_check_text(s->filename.bytes, s->filename.length, "a file's name", error));
        MW_TRY(mw_check_text(s->text.bytes, s->text.length, "a snippet", error));
    }
    return MW_OK;
}

static mw_status add_id(laying *l, mw_token id) {
    MW_ALLOCATED(MW_PUSH(l->ids, id), l->error);
    return MW_OK;
}

static mw_status add_text(laying *l, mw_text text) {
    return mw_encode(l->vocab, text.bytes, text.length, MW_CONTINUING, l->ids, l->error);
}

/* The next key will bring the same text again. */
static mw_status add_file_part(laying *l, mw_text text, unsigned flags) {
    bool aligned;
    if (!l->documents.cache || !text.length)
        return mw_encode(l->vocab, text.bytes, text.length, flags, l->ids, l->error);
    return mw_documents_encode(l->documents, l->vocab, text.bytes, text.length, flags, l->ids,
                               &aligned, l->error);
}

static mw_status add_heading(laying *l, mw_token marker, mw_text name) {
    MW_TRY(add_id(l, marker));
    mw_bytes line = {0};
    mw_status status = MW_APPEND(&line, name.bytes, name.length) && MW_PUSH(&line, '\n')
                           ? add_text(l, (mw_text){line.at, line.count})
                           : mw_no_memory(l->error);
    free(line.at);
    return status;
}

static void keep_last(mw_tokens *ids, size_t start, size_t count) {
    if (ids->count - start <= count)
        return;
    memmove(ids->at + start, ids->at + ids->count - count, count * sizeof(mw_token));
    ids->count = start + count;
}

/* StarCoder2 has no newline after a repository's name, and a file's name after the prefix marker.
 */
static bool is_starcoder(const laying *l) {
    mw_piece separator = mw_vocab_piece(l->vocab, l->markers[MW_FIM_SEPARATOR]);
    return mw_same_text((mw_text){separator.bytes, separator.length}, LITERAL("<file_sep>"));
}

static mw_text name_of_file(const laying *l) {
    return l->parts->filename.length && !l->parts->as_served ? l->parts->filename
                                                             : LITERAL("filename");
}

static mw_status add_snippets(laying *l, const mw_fim_parts *parts) {
    mw_token repository = l->markers[MW_FIM_REPOSITORY], separator = l->markers[MW_FIM_SEPARATOR];
    size_t start = l->ids->count;
    if (repository >= 0) {
        MW_TRY(add_id(l, repository));
        MW_TRY(add_text(l, is_starcoder(l) ? LITERAL("myproject") : LITERAL("myproject\n")));
    }
    for (size_t i = 0; i < parts->snippet_count; i++) {
        mw_text name = parts->snippets[i].filename;
        MW_TRY(separator >= 0 ? add_heading(l, separator, name.bytes ? name : LITERAL("tmp"))
                              : add_text(l, LITERAL("\n\n--- snippet ---\n\n")));
        MW_TRY(add_text(l, parts->snippets[i].text));
    }
    if (separator >= 0)
        MW_TRY(is_starcoder(l) ? add_id(l, separator) : add_heading(l, separator, name_of_file(l)));
    keep_last(l->ids, start, parts->snippet_tokens);
    return MW_OK;
}

static mw_status add_prefix(laying *l, const mw_fim_parts *parts, size_t most) {
    mw_token marker = l->markers[MW_FIM_PREFIX];
    MW_TRY(is_starcoder(l) ? add_heading(l, marker, name_of_file(l)) : add_id(l, marker));
    size_t start = l->ids->count, first;
    mw_window window = {l->vocab, l->documents, .tokens = most, .lines = parts->prefix_lines};
    MW_TRY(mw_window_start(window, parts->prefix, &first, l->error));
    MW_TRY(add_file_part(l, mw_part(parts->prefix, first, parts->prefix.length), 0));
    keep_last(l->ids, start, most);
    return MW_OK;
}

static mw_status add_suffix(laying *l, mw_text suffix, size_t most) {
    MW_TRY(add_id(l, l->markers[MW_FIM_SUFFIX]));
    size_t start = l->ids->count, reach = MW_MIN(suffix.length, MOST_BYTES_A_TOKEN * most);
    MW_TRY(add_file_part(l, mw_part(suffix, 0, reach), MW_CONTINUING));
    l->ids->count = MW_MIN(l->ids->count, start + most);
    return MW_OK;
}

mw_status mw_fim_lay_out(const mw_vocab *vocab, mw_documents documents, const mw_fim_parts *parts,
                         mw_tokens *ids, mw_error *error) {
    bool as_served = parts->as_served && vocab->served_fim[MW_FIM_MIDDLE] >= 0;
    laying l = {vocab, documents, ids, error, parts, as_served ? vocab->served_fim : vocab->fim};
    size_t quarter = MW_MIN(mw_file_quarter(parts->context), parts->prefix_tokens / 3);
    bool is_suffix_first = l.markers[MW_FIM_MIDDLE] < 0;
    if (mw_vocab_adds_bos(vocab) && !as_served)
        MW_TRY(add_id(&l, mw_vocab_bos(vocab)));
    MW_TRY(add_snippets(&l, parts));
    if (mw_vocab_adds_bos(vocab) && as_served)
        MW_TRY(add_id(&l, mw_vocab_bos(vocab)));
    if (is_suffix_first)
        MW_TRY(add_suffix(&l, parts->suffix, quarter - MW_MIN(quarter, 2)));
    MW_TRY(add_prefix(&l, parts, 3 * quarter));
    size_t start = ids->count;
    MW_TRY(add_text(&l, parts->typed));
    if (is_suffix_first)
        return MW_OK;
    MW_TRY(add_suffix(&l, parts->suffix, quarter - MW_MIN(quarter, ids->count - start + 2)));
    return add_id(&l, l.markers[MW_FIM_MIDDLE]);
}
