#include "text/documents.h"

#include "text/encode.h"
#include "text/utf8.h"

/* Tokens at each end of a window that must come out as before for a splice to be trusted. */
enum {
    OVERLAP = 4
};

/* How much of a new text an old document shares at each end. */
typedef struct {
    mw_document *old;
    size_t prefix, suffix;
} kinship;

static size_t skip_unspellable(const mw_vocab *vocab, const mw_bytes *text, size_t at) {
    while (at < text->count && !vocab->spellable[(unsigned char)text->at[at]])
        at++;
    return at;
}

static bool match_bytes(const mw_vocab *vocab, const mw_bytes *text, size_t *at, const char *bytes,
                        size_t length) {
    for (size_t i = 0; i < length; i++, ++*at) {
        if (*at < text->count && text->at[*at] != bytes[i])
            *at = skip_unspellable(vocab, text, *at);
        if (*at == text->count || text->at[*at] != bytes[i])
            return false;
    }
    return true;
}

/* Finds where the tokens without an end so far end, and whether they reach `end`. */
static bool align(const mw_vocab *vocab, mw_document *document, size_t end) {
    size_t first = document->ends.count, at = first ? document->ends.at[first - 1] : 0;
    bool fresh = !first && !(document->flags & MW_CONTINUING);
    for (size_t i = first; i < document->ids.count; i++) {
        mw_piece piece = vocab->pieces[document->ids.at[i]];
        size_t added = fresh && vocab->adds_space && piece.length && piece.bytes[0] == ' ';
        if (!match_bytes(vocab, &document->text, &at, piece.bytes + added, piece.length - added))
            return false;
        document->ends.at[document->ends.count++] = (uint32_t)at;
        fresh = piece.kind != MW_TOKEN_TEXT;
    }
    return at == end || skip_unspellable(vocab, &document->text, at) == end;
}

static int byte_class(char c) {
    unsigned char byte = (unsigned char)c;
    if (byte <= ' ')
        return 0;
    return byte >= '0' && byte <= '9' ? 1 : mw_is_word_byte(byte) ? 2 : 3;
}

static size_t token_start(const mw_document *document, size_t index) {
    return index ? document->ends.at[index - 1] : 0;
}

/* Inside a run of like bytes, tokens can depend on where the run began; between runs they do
 * not. */
static bool is_between_runs(const mw_document *document, size_t index) {
    size_t at = token_start(document, index);
    if (at == 0 || at >= document->text.count)
        return false;
    int before = byte_class(document->text.at[at - 1]);
    return before != 0 && before != byte_class(document->text.at[at]);
}

static size_t tokens_ending_by(const mw_document *document, size_t offset) {
    size_t low = 0, high = document->ids.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (document->ends.at[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The old tokens to replace: those that the edit touches, and a margin. */
static mw_range window_around(kinship kin, size_t margin) {
    const mw_document *old = kin.old;
    size_t before = tokens_ending_by(old, kin.prefix);
    size_t after = tokens_ending_by(old, old->text.count - kin.suffix) + 1;
    mw_range window = {before - MW_MIN(before, margin), MW_MIN(after + margin, old->ids.count)};
    while (window.begin > 0 && !is_between_runs(old, window.begin))
        window.begin--;
    while (window.end < old->ids.count && !is_between_runs(old, window.end))
        window.end++;
    return window;
}

static bool edges_agree(const mw_document *old, const mw_document *next, mw_range window) {
    size_t size = OVERLAP * sizeof(mw_token);
    if (next->ids.count < window.begin + OVERLAP)
        return false;
    if (window.begin && memcmp(old->ids.at + window.begin, next->ids.at + window.begin, size) != 0)
        return false;
    return window.end == old->ids.count || !memcmp(old->ids.at + window.end - OVERLAP,
                                                   next->ids.at + next->ids.count - OVERLAP, size);
}

/* Tokenizes the window alone and keeps the old tokens around it; `next->aligned` says if that
 * could be trusted. */
static mw_status splice(const mw_vocab *vocab, const mw_document *old, mw_range window,
                        mw_document *next, mw_error *error) {
    size_t kept = old->ids.count - window.end, shift = next->text.count - old->text.count;
    size_t from = token_start(old, window.begin);
    size_t to = kept ? token_start(old, window.end) + shift : next->text.count;
    next->ids.count = next->ends.count = 0;
    MW_ALLOCATED(MW_APPEND(&next->ids, old->ids.at, window.begin), error);
    MW_ALLOCATED(MW_APPEND(&next->ends, old->ends.at, window.begin), error);
    MW_TRY(mw_encode(vocab, next->text.at + from, to - from,
                     next->flags | (from ? MW_CONTINUING : 0), &next->ids, error));
    MW_ALLOCATED(MW_RESERVE(&next->ends, next->ids.count + kept), error);
    next->aligned = edges_agree(old, next, window) && align(vocab, next, to);
    if (!next->aligned)
        return MW_OK;
    MW_ALLOCATED(MW_APPEND(&next->ids, old->ids.at + window.end, kept), error);
    for (size_t i = window.end; i < old->ids.count; i++)
        next->ends.at[next->ends.count++] = (uint32_t)(old->ends.at[i] + shift);
    return MW_OK;
}

static mw_status encode_next(const mw_vocab *vocab, kinship kin, mw_document *next,
                             mw_error *error) {
    for (size_t margin = 2 * (size_t)OVERLAP; kin.old && kin.old->aligned; margin *= 8) {
        mw_range window = window_around(kin, margin);
        if (window.begin == 0 && window.end == kin.old->ids.count)
            break;
        MW_TRY(splice(vocab, kin.old, window, next, error));
        if (next->aligned)
            return MW_OK;
    }
    next->ids.count = next->ends.count = 0;
    MW_TRY(mw_encode(vocab, next->text.at, next->text.count, next->flags, &next->ids, error));
    MW_ALLOCATED(MW_RESERVE(&next->ends, next->ids.count), error);
    next->aligned = align(vocab, next, next->text.count);
    return MW_OK;
}

static kinship closest(mw_documents *documents, const char *text, size_t length, unsigned flags) {
    kinship best = {0};
    for (size_t i = 0; i < MW_COUNT(documents->recent); i++) {
        mw_document *old = &documents->recent[i];
        if (!old->used || old->flags != flags)
            continue;
        size_t limit = MW_MIN(length, old->text.count);
        kinship kin = {old, mw_common_bytes(text, old->text.at, limit), 0};
        while (kin.prefix + kin.suffix < limit &&
               text[length - 1 - kin.suffix] == old->text.at[old->text.count - 1 - kin.suffix])
            kin.suffix++;
        if (kin.prefix + kin.suffix > best.prefix + best.suffix)
            best = kin;
    }
    return best;
}

/* An edited document replaces its old self, and a new one the least recently used. */
static mw_document *slot_for(mw_documents *documents, kinship kin) {
    if (kin.old && 2 * (kin.prefix + kin.suffix) >= kin.old->text.count)
        return kin.old;
    mw_document *oldest = documents->recent;
    for (size_t i = 1; i < MW_COUNT(documents->recent); i++)
        if (documents->recent[i].used < oldest->used)
            oldest = &documents->recent[i];
    return oldest;
}

mw_status mw_documents_encode(mw_documents *documents, const mw_vocab *vocab, const char *text,
                              size_t length, unsigned flags, const mw_document **document,
                              mw_error *error) {
    kinship kin = closest(documents, text, length, flags);
    mw_document *slot = slot_for(documents, kin);
    if (slot != kin.old || kin.prefix != length || slot->text.count != length) {
        mw_document *next = &documents->spare;
        next->flags = flags;
        next->text.count = 0;
        MW_ALLOCATED(MW_APPEND(&next->text, text, length), error);
        MW_TRY(encode_next(vocab, kin, next, error));
        mw_document replaced = *slot;
        *slot = *next;
        *next = replaced;
    }
    slot->used = ++documents->clock;
    *document = slot;
    return MW_OK;
}

static void free_document(mw_document *document) {
    free(document->text.at);
    free(document->ids.at);
    free(document->ends.at);
}

void mw_documents_clear(mw_documents *documents) {
    for (size_t i = 0; i < MW_COUNT(documents->recent); i++)
        free_document(&documents->recent[i]);
    free_document(&documents->spare);
    memset(documents, 0, sizeof *documents);
}
