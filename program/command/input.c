#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "text/utf8.h"

mw_status lines_open(line_reader *reader, const char *path, mw_error *error) {
    bool standard = !strcmp(path, "-");
    *reader = (line_reader){.file = standard ? STDIN_FILENO : open(path, O_RDONLY),
                            .name = standard ? "standard input" : path};
    if (reader->file < 0)
        return mw_fail(error, MW_ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    return MW_OK;
}

void lines_close(line_reader *reader) {
    if (reader->file > STDIN_FILENO)
        close(reader->file);
    free(reader->buffer.at);
}

static mw_status read_more(line_reader *reader, mw_error *error) {
    const size_t chunk = 1 << 16;
    mw_bytes *buffer = &reader->buffer;
    MW_ALLOCATED(MW_RESERVE(buffer, buffer->count + chunk), error);
    ssize_t got = read(reader->file, buffer->at + buffer->count, chunk);
    if (got < 0 && errno != EINTR)
        return mw_fail(error, MW_ERROR_IO, "cannot read %s: %s", reader->name, strerror(errno));
    buffer->count += (size_t)MW_MAX(got, 0);
    reader->ended = got == 0;
    return MW_OK;
}

mw_status read_whole(const char *path, size_t limit, mw_bytes *bytes, mw_error *error) {
    line_reader reader;
    mw_status status = lines_open(&reader, path, error);
    while (status == MW_OK && !reader.ended && reader.buffer.count <= limit)
        status = read_more(&reader, error);
    if (status == MW_OK && reader.buffer.count > limit)
        status = mw_fail(error, MW_ERROR_LIMIT, "%s is over the limit of %zu MiB", reader.name,
                         limit >> 20);
    *bytes = reader.buffer;
    reader.buffer.at = NULL;
    lines_close(&reader);
    return status;
}

mw_status read_text(const char *path, size_t limit, mw_bytes *text, mw_error *error) {
    MW_TRY(read_whole(path, limit, text, error));
    if (memchr(text->at, 0, text->count))
        return mw_fail(error, MW_ERROR_FORMAT, "%s is binary or UTF-16; save it as UTF-8", path);
    MW_ALLOCATED(MW_RESERVE(text, text->count + 1), error);
    mw_utf8_drop_mark(text);
    return MW_OK;
}

static bool is_blank(mw_text line) {
    size_t at = mw_utf8_mark(line.bytes, line.length);
    while (at < line.length && (unsigned char)line.bytes[at] <= ' ')
        at++;
    return at == line.length;
}

/* JSON escapes both line endings, so either ends a line. */
static bool cut_line(line_reader *reader, mw_text *line) {
    const mw_bytes *buffer = &reader->buffer;
    size_t end = reader->scanned;
    while (end < buffer->count && buffer->at[end] != '\n' && buffer->at[end] != '\r')
        end++;
    reader->scanned = end;
    if (end == buffer->count && (!reader->ended || (end == reader->start && !reader->skipped)))
        return false;
    *line = (mw_text){buffer->at + reader->start, end - reader->start};
    reader->start = reader->scanned = MW_MIN(end + 1, buffer->count);
    return true;
}

static void drop_what_was_read(line_reader *reader) {
    mw_bytes *buffer = &reader->buffer;
    if (buffer->count - reader->start > MAX_LINE_BYTES) {
        reader->skipped += buffer->count - reader->start;
        reader->start = buffer->count;
    }
    buffer->count -= reader->start;
    if (reader->start)
        memmove(buffer->at, buffer->at + reader->start, buffer->count);
    reader->scanned -= reader->start;
    reader->start = 0;
}

mw_status lines_next(line_reader *reader, bool wait, line_state *state, mw_text *line,
                     mw_error *error) {
    for (;;) {
        if (cut_line(reader, line)) {
            *state = reader->skipped ? LINE_TOO_LONG : LINE_READY;
            reader->skipped = 0;
            if (*state == LINE_TOO_LONG || !is_blank(*line))
                return MW_OK;
            continue;
        }
        *state = reader->ended ? LINE_END : LINE_LATER;
        struct pollfd ready = {reader->file, POLLIN, 0};
        if (reader->ended || (!wait && poll(&ready, 1, 0) == 0))
            return MW_OK;
        drop_what_was_read(reader);
        if (reader->skipped > MAX_SKIPPED_BYTES)
            return mw_fail(error, MW_ERROR_LIMIT, "%s has no line end in %d MiB; the limit is %d",
                           reader->name, MAX_SKIPPED_BYTES >> 20, MAX_LINE_BYTES >> 20);
        MW_TRY(read_more(reader, error));
    }
}
