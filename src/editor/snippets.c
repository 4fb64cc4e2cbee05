#include "editor/snippets.h"

#include "text/characters.h"
#include "text/secrets.h"
#include "text/utf8.h"

/* The sizes keep all snippets under 1,500 tokens or so, which are read again after each jump. */
enum {
    SNIPPET_BYTES = 1200,
    ALL_RECENT_BYTES = 2000,
    MOST_SIMILAR = 2,
    CHUNK_LINES = 24,
    IN_WINDOW = 2000 /* bytes before the cursor that the model sees anyway */
};

/* These keep the search for similar code to a few milliseconds. */
enum {
    SEARCHED_BYTES = 1 << 18, /* of each file */
    SEARCHED_IN_ALL = 1 << 21,
    SET_SIZE = 1 << 16
};

enum {
    SHORTEST_WORD = 3,
    STEM = 5 /* a word counts by its first letters, so that one being typed counts too */
};

/* Two pieces of code with nothing but a keyword in common have less. */
static const double LEAST_LIKENESS = 0.03;

static void add_snippet(mw_snippets *snippets, const mw_buffer *file, mw_text part,
                        const mw_buffer *current) {
    mw_text whole = mw_buffer_text(file);
    size_t begin = (size_t)(part.bytes - whole.bytes);
    mw_bytes text = {0};
    bool has_text = file == current ? mw_set_bytes(&text, part)
                                    : mw_omit_secrets(whole, begin, begin + part.length, &text);
    char *name = strdup(file->name);
    if (has_text && name && MW_RESERVE(snippets, snippets->count + 1)) {
        snippets->at[snippets->count++] = (mw_snippet){mw_string_text(name), {text.at, text.count}};
    } else {
        free(name);
        free(text.at);
    }
}

void mw_snippets_release(mw_snippets *snippets) {
    for (size_t i = 0; i < snippets->count; i++) {
        free((char *)snippets->at[i].filename.bytes);
        free((char *)snippets->at[i].text.bytes);
    }
    free(snippets->at);
    *snippets = (mw_snippets){0};
}

/* ---- Similar code ---- */

typedef struct {
    uint64_t bits[SET_SIZE / 64];
    size_t count;
} word_set;

typedef struct {
    const mw_buffer *file;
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
        if (end - at < SHORTEST_WORD || has(set, word))
            continue;
        set->bits[word / 64] |= (uint64_t)1 << word % 64;
        set->count++;
        if (other && has(other, word))
            shared++;
    }
    return shared;
}

static size_t chunk_end(mw_text text, size_t start) {
    size_t end = start;
    for (size_t lines = 0; end < text.length && end - start < SNIPPET_BYTES && lines < CHUNK_LINES;)
        if (text.bytes[end++] == '\n')
            lines++;
    if (end < text.length && mw_line_start(text, end) > start)
        return mw_line_start(text, end);
    while (end < text.length && mw_is_continuation(text.bytes[end]))
        end++;
    return end;
}

static void offer(chunk *best, chunk found) {
    chunk *worst = best;
    for (size_t i = 1; i < MOST_SIMILAR; i++)
        if (best[i].likeness < worst->likeness)
            worst = &best[i];
    if (found.likeness > fmax(worst->likeness, LEAST_LIKENESS))
        *worst = found;
}

static void search_file(const mw_buffer *file, const word_set *near, chunk *best) {
    word_set words;
    mw_text text = mw_buffer_text(file);
    for (size_t at = 0, end; at < MW_MIN(text.length, SEARCHED_BYTES); at = end) {
        end = chunk_end(text, at);
        chunk found = {.file = file, .text = mw_part(text, at, end)};
        size_t shared = collect_words(found.text, &words, near);
        /* The cosine, which unlike Jaccard's index is fair to a file that is only just begun. */
        found.likeness = shared ? (double)shared / sqrt((double)(words.count * near->count)) : 0;
        offer(best, found);
    }
}

void mw_add_similar_snippets(mw_snippets *snippets, mw_buffer_list open, const mw_buffer *current,
                             size_t cursor) {
    word_set near;
    chunk best[MOST_SIMILAR] = {0};
    collect_words(mw_part(mw_buffer_text(current), cursor - MW_MIN(cursor, SNIPPET_BYTES), cursor),
                  &near, NULL);
    for (size_t i = open.count, searched = 0; i-- > 0 && searched < SEARCHED_IN_ALL;) {
        if (open.at[i] == current || open.at[i]->is_private)
            continue;
        search_file(open.at[i], &near, best);
        searched += MW_MIN(open.at[i]->text.count, SEARCHED_BYTES);
    }
    for (size_t i = 0; i < MOST_SIMILAR; i++)
        if (best[i].file)
            add_snippet(snippets, best[i].file, best[i].text, current);
}

/* ---- What was lately written ---- */

typedef struct {
    const mw_buffer *file; /* NULL if there is none */
    mw_written_part part;
} writing;

static writing newest_before(mw_buffer_list open, const mw_buffer *current, uint64_t time) {
    writing newest = {0};
    for (size_t i = 0; i < open.count; i++) {
        const mw_buffer *file = open.at[i];
        if (file != current && file->is_private)
            continue;
        for (size_t at = 0; at < file->recent.written.count; at++) {
            mw_written_part part = file->recent.written.at[at];
            if (part.time < time && part.time > newest.part.time)
                newest = (writing){file, part};
        }
    }
    return newest;
}

/* Its whole lines; of a long one, the last. */
static mw_text lines_of(writing w) {
    mw_text text = mw_buffer_text(w.file);
    size_t last = w.part.end > w.part.begin ? w.part.end - 1 : w.part.end;
    size_t begin = mw_line_start(text, w.part.begin), end = mw_line_end(text, last);
    while (begin < end && end - begin > SNIPPET_BYTES)
        begin = MW_MIN(mw_line_end(text, begin) + 1, end);
    return mw_part(text, begin, end);
}

static void reverse(mw_snippet *snippets, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        mw_snippet first = snippets[i];
        snippets[i] = snippets[count - 1 - i];
        snippets[count - 1 - i] = first;
    }
}

void mw_add_recent_snippets(mw_snippets *snippets, mw_buffer_list open, const mw_buffer *current,
                            size_t cursor) {
    size_t first = snippets->count, bytes = 0;
    for (writing w = newest_before(open, current, UINT64_MAX); w.file;
         w = newest_before(open, current, w.part.time)) {
        mw_text text = lines_of(w);
        bool is_in_window = w.file == current && w.part.begin <= cursor + MW_NEAR_BYTES &&
                            cursor <= w.part.end + IN_WINDOW;
        if (!text.length || is_in_window)
            continue;
        bytes += text.length;
        if (bytes > ALL_RECENT_BYTES)
            break;
        add_snippet(snippets, w.file, text, current);
    }
    if (snippets->count > first)
        reverse(snippets->at + first, snippets->count - first);
}
