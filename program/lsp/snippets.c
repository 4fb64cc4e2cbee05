#include "snippets.h"

#include "text/characters.h"
#include "text/utf8.h"

enum {
    MOST_SNIPPETS = 2,
    CHUNK_LINES = 24,
    CHUNK_BYTES = 1200,
    SEARCHED_BYTES = 1 << 18, /* of each file */
    SEARCHED_IN_ALL = 1 << 21,
    STEM = 5, /* a word counts by its first letters, so that one being typed counts too */
    SET_SIZE = 1 << 16
};

static const double LEAST_LIKENESS = 0.03;

typedef struct {
    uint64_t bits[SET_SIZE / 64];
    size_t count;
} word_set;

typedef struct {
    const buffer *file;
    mw_text text;
    double likeness;
} chunk;

static bool has(const word_set *set, size_t word) {
    return set->bits[word / 64] >> word % 64 & 1;
}

/* Returns how many of the text's different words are also in `other`. */
static size_t collect_words(mw_text text, word_set *set, const word_set *other) {
    size_t shared = 0;
    memset(set, 0, sizeof *set);
    for (size_t at = 0, end; at < text.length; at = end + 1) {
        for (end = at; end < text.length && mw_is_word_byte((unsigned char)text.bytes[end]);)
            end++;
        size_t word = mw_hash_bytes(mw_part(text, at, MW_MIN(end, at + STEM))) % SET_SIZE;
        if (end - at < 3 || has(set, word))
            continue;
        set->bits[word / 64] |= (uint64_t)1 << word % 64;
        set->count++;
        shared += other && has(other, word);
    }
    return shared;
}

static size_t chunk_end(mw_text text, size_t start) {
    size_t end = start;
    for (size_t lines = 0; end < text.length && end - start < CHUNK_BYTES && lines < CHUNK_LINES;)
        lines += text.bytes[end++] == '\n';
    if (end < text.length && mw_line_start(text, end) > start)
        return mw_line_start(text, end);
    while (end < text.length && mw_is_continuation(text.bytes[end]))
        end++;
    return end;
}

static void offer(chunk *best, chunk found) {
    chunk *worst = best;
    for (size_t i = 1; i < MOST_SNIPPETS; i++)
        worst = best[i].likeness < worst->likeness ? &best[i] : worst;
    if (found.likeness > fmax(worst->likeness, LEAST_LIKENESS))
        *worst = found;
}

static void search_file(const buffer *file, const word_set *near, chunk *best) {
    word_set words;
    mw_text text = buffer_text(file);
    for (size_t at = 0, end; at < MW_MIN(text.length, SEARCHED_BYTES); at = end) {
        end = chunk_end(text, at);
        chunk found = {.file = file, .text = mw_part(text, at, end)};
        size_t shared = collect_words(found.text, &words, near);
        /* The cosine, which unlike Jaccard's index is fair to a file that is only just begun. */
        found.likeness = shared ? (double)shared / sqrt((double)(words.count * near->count)) : 0;
        offer(best, found);
    }
}

static json_t *as_extra(const chunk *best, const buffer *current) {
    json_t *extra = json_array();
    for (const chunk *c = best; c < best + MOST_SNIPPETS; c++)
        if (c->file)
            json_array_append_new(extra, buffer_snippet(c->file, c->text, current));
    return extra;
}

json_t *lsp_similar_snippets(buffers all, const buffer *current, size_t cursor) {
    word_set near;
    chunk best[MOST_SNIPPETS] = {0};
    collect_words(mw_part(buffer_text(current), cursor - MW_MIN(cursor, CHUNK_BYTES), cursor),
                  &near, NULL);
    for (size_t i = all.count, searched = 0; i-- > 0 && searched < SEARCHED_IN_ALL;) {
        if (all.at[i] == current || all.at[i]->is_private)
            continue;
        search_file(all.at[i], &near, best);
        searched += MW_MIN(all.at[i]->text.count, SEARCHED_BYTES);
    }
    return as_extra(best, current);
}
