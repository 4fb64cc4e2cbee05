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
} shared_ends;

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
        bool spaced = at < document->text.count && document->text.at[at] == ' ';
        size_t added = fresh && vocab->adds_space && piece.length && piece.bytes[0] == ' ' &&
                       (!spaced || vocab->doubles_space);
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

/* The old tokens to replace: those that the edit touches, and a margin. An edit may finish the
 * name of a marker, which then replaces many tokens, so it touches all within `reach` bytes. */
static mw_range window_around(shared_ends shared, size_t reach, size_t margin) {
    const mw_document *old = shared.old;
    size_t before = tokens_ending_by(old, shared.prefix - MW_MIN(shared.prefix, reach));
    size_t after = tokens_ending_by(old, old->text.count - shared.suffix + reach) + 1;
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

static mw_status encode_next(const mw_vocab *vocab, shared_ends shared, mw_document *next,
                             mw_error *error) {
    for (size_t margin = 2 * (size_t)OVERLAP; shared.old && shared.old->aligned; margin *= 8) {
        mw_range window = window_around(shared, vocab->longest_name, margin);
        if (window.begin == 0 && window.end == shared.old->ids.count)
            break;
        MW_TRY(splice(vocab, shared.old, window, next, error));
        if (next->aligned)
            return MW_OK;
    }
    next->ids.count = next->ends.count = 0;
    MW_TRY(mw_encode(vocab, next->text.at, next->text.count, next->flags, &next->ids, error));
    MW_ALLOCATED(MW_RESERVE(&next->ends, next->ids.count), error);
    next->aligned = align(vocab, next, next->text.count);
    return MW_OK;
}

static shared_ends closest(mw_documents documents, const char *text, size_t length,
                           unsigned flags) {
    shared_ends best = {0};
    for (size_t i = 0; i < MW_COUNT(documents.cache->recent); i++) {
        mw_document *old = &documents.cache->recent[i];
        if (!old->used || old->scope != documents.scope || old->flags != flags)
            continue;
        size_t limit = MW_MIN(length, old->text.count);
        shared_ends shared = {old, mw_common_bytes(text, old->text.at, limit), 0};
        while (shared.prefix + shared.suffix < limit &&
               text[length - 1 - shared.suffix] ==
                   old->text.at[old->text.count - 1 - shared.suffix])
            shared.suffix++;
        if (shared.prefix + shared.suffix > best.prefix + best.suffix)
            best = shared;
    }
    return best;
}

/* An edited document replaces its old self, and a new one the least recently used. */
static mw_document *slot_for(mw_document_cache *cache, shared_ends shared) {
    if (shared.old && 2 * (shared.prefix + shared.suffix) >= shared.old->text.count)
        return shared.old;
    mw_document *oldest = cache->recent;
    for (size_t i = 1; i < MW_COUNT(cache->recent); i++)
        if (cache->recent[i].used < oldest->used)
            oldest = &cache->recent[i];
    return oldest;
}

static void free_document(mw_document *document) {
    free(document->text.at);
    free(document->ids.at);
    free(document->ends.at);
}

static mw_status encode_into(const mw_vocab *vocab, shared_ends shared, const char *text,
                             size_t length, unsigned flags, mw_document *next, mw_error *error) {
    next->flags = flags;
    next->text.count = 0;
    MW_ALLOCATED(MW_APPEND(&next->text, text, length), error);
    return encode_next(vocab, shared, next, error);
}

static mw_status encode_cached(mw_documents documents, const mw_vocab *vocab, const char *text,
                               size_t length, unsigned flags, const mw_document **document,
                               mw_error *error) {
    shared_ends shared = closest(documents, text, length, flags);
    mw_document_cache *cache = documents.cache;
    mw_document *slot = slot_for(cache, shared);
    if (slot != shared.old || shared.prefix != length || slot->text.count != length) {
        MW_TRY(encode_into(vocab, shared, text, length, flags, &cache->spare, error));
        mw_document replaced = *slot;
        *slot = cache->spare;
        cache->spare = replaced;
    }
    slot->scope = documents.scope;
    slot->used = ++cache->clock;
    *document = slot;
    return MW_OK;
}

mw_status mw_documents_encode(mw_documents documents, const mw_vocab *vocab, const char *text,
                              size_t length, unsigned flags, mw_tokens *ids, bool *aligned,
                              mw_error *error) {
    mw_document alone = {0};
    const mw_document *document = &alone;
    bool cached = documents.cache && !atomic_exchange(&documents.cache->busy, true);
    mw_status status =
        cached ? encode_cached(documents, vocab, text, length, flags, &document, error)
               : encode_into(vocab, (shared_ends){0}, text, length, flags, &alone, error);
    if (status == MW_OK && !MW_APPEND(ids, document->ids.at, document->ids.count))
        status = mw_no_memory(error);
    *aligned = document->aligned;
    if (cached)
        atomic_store(&documents.cache->busy, false);
    free_document(&alone);
    return status;
}

void mw_documents_clear(mw_document_cache *cache) {
    for (size_t i = 0; i < MW_COUNT(cache->recent); i++)
        free_document(&cache->recent[i]);
    free_document(&cache->spare);
    memset(cache, 0, sizeof *cache);
}
