#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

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

static bool is_blank(mw_text line) {
    size_t at = line.length >= 3 && !memcmp(line.bytes, "\xEF\xBB\xBF", 3) ? 3 : 0;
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
    if (end == buffer->count && (!reader->ended || (end == reader->start && !reader->too_long)))
        return false;
    *line = (mw_text){buffer->at + reader->start, end - reader->start};
    reader->start = reader->scanned = MW_MIN(end + 1, buffer->count);
    return true;
}

static void drop_what_was_read(line_reader *reader) {
    mw_bytes *buffer = &reader->buffer;
    if (buffer->count - reader->start > MAX_LINE_BYTES) {
        reader->too_long = true;
        reader->start = buffer->count;
    }
    if (reader->start)
        memmove(buffer->at, buffer->at + reader->start, buffer->count -= reader->start);
    reader->scanned -= reader->start;
    reader->start = 0;
}

mw_status lines_next(line_reader *reader, bool wait, line_state *state, mw_text *line,
                     mw_error *error) {
    for (;;) {
        if (cut_line(reader, line)) {
            *state = reader->too_long ? LINE_TOO_LONG : LINE_READY;
            reader->too_long = false;
            if (*state == LINE_TOO_LONG || !is_blank(*line))
                return MW_OK;
            continue;
        }
        *state = reader->ended ? LINE_END : LINE_LATER;
        struct pollfd ready = {reader->file, POLLIN, 0};
        if (reader->ended || (!wait && poll(&ready, 1, 0) == 0))
            return MW_OK;
        drop_what_was_read(reader);
        MW_TRY(read_more(reader, error));
    }
}
