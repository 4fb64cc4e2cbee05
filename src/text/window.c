#include "text/window.h"

#include "text/characters.h"
#include "text/utf8.h"

enum {
    MOST_BYTES_A_TOKEN = 12 /* on average, in any real text; it bounds what is tokenized */
};

static size_t next_line(mw_text text, size_t at) {
    const char *end = memchr(text.bytes + at, '\n', text.length - at);
    return end ? (size_t)(end - text.bytes) + 1 : text.length;
}

/* Goes back from a line's start over whole lines, but not below `floor`. */
static size_t lines_back(mw_text text, size_t at, size_t lines, size_t floor) {
    for (size_t start = at; lines > 0 && start > floor; lines--, at = start) {
        for (start--; start > floor && text.bytes[start - 1] != '\n';)
            start--;
        if (start > 0 && text.bytes[start - 1] != '\n')
            break;
    }
    return at;
}

static size_t last_line(mw_text text) {
    size_t at = text.length;
    while (at > 0 && text.bytes[at - 1] != '\n')
        at--;
    return at;
}

/* Lines are hashed three together, since blank ones and lone braces are all alike. */
static size_t least_of_first_quarter(mw_text text, size_t first) {
    size_t lines = 0, best = first;
    for (size_t at = first; at < text.length; at = next_line(text, at))
        lines++;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0, at = first; i < lines / 4; i++, at = next_line(text, at)) {
        size_t end = next_line(text, next_line(text, next_line(text, at)));
        uint64_t hash = mw_hash_bytes(mw_part(text, at, end));
        if (hash < least) {
            least = hash;
            best = at;
        }
    }
    return best;
}

/* How many of the text's last bytes fit in the window's tokens. */
static mw_status count_fitting(mw_window window, mw_text text, size_t *bytes, mw_error *error) {
    mw_tokens ids = {0};
    bool aligned;
    *bytes = text.length;
    if (text.length < window.tokens)
        return MW_OK;
    mw_status status = mw_documents_encode(window.documents, window.vocab, text.bytes, text.length,
                                           0, &ids, &aligned, error);
    if (status == MW_OK && ids.count > window.tokens) {
        size_t spelled = 0;
        for (size_t i = ids.count - window.tokens; i < ids.count; i++)
            spelled += mw_spelled_length(window.vocab, ids.at[i]);
        *bytes = MW_MIN(spelled, text.length - 1);
    }
    free(ids.at);
    return status;
}

mw_status mw_window_start(mw_window window, mw_text text, size_t *start, mw_error *error) {
    mw_text lines = mw_part(text, 0, last_line(text));
    size_t reach = MW_MIN(lines.length, MOST_BYTES_A_TOKEN * window.tokens), fitting;
    size_t first = lines_back(lines, lines.length, window.lines, lines.length - reach);
    MW_TRY(count_fitting(window, mw_part(lines, first, lines.length), &fitting, error));
    first = lines_back(lines, lines.length, window.lines, lines.length - fitting);
    if (first && first == lines.length) /* not even one line fits, but a byte for each token does */
        *start = lines.length - mw_steady_line_part(lines, window.tokens);
    else
        *start = first ? least_of_first_quarter(lines, first) : 0;
    return MW_OK;
}

/* A line is named by the three before it, which unlike those after it are finished. */
size_t mw_steady_line_near_end(mw_text text, size_t lines) {
    const size_t most_bytes = 2048;
    size_t at = last_line(text), best = at, floor = at - MW_MIN(at, most_bytes);
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i <= lines; i++) {
        size_t first = lines_back(text, at, 3, at - MW_MIN(at, most_bytes));
        uint64_t hash = mw_hash_bytes(mw_part(text, first, at));
        if (hash <= least) {
            least = hash;
            best = at;
        }
        at = lines_back(text, at, 1, floor);
    }
    return best;
}

size_t mw_steady_line_part(mw_text line, size_t most) {
    size_t half = MW_MAX(most / 2, 1);
    size_t kept = line.length > most ? half + line.length % half : line.length;
    while (kept < line.length && mw_is_continuation(line.bytes[line.length - kept]))
        kept++;
    return kept;
}
