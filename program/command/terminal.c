#include "terminal.h"

#include <errno.h>
#include <unistd.h>

#include "text/utf8.h"

mw_status flush_output(mw_error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return MW_OK;
    return mw_fail(error, errno == EPIPE ? CLI_PIPE_CLOSED : MW_ERROR_IO,
                   "cannot write to standard output: %s", strerror(errno));
}

mw_status print_json(json_t *object, mw_error *error) {
    char *text = mw_dump_json(object);
    MW_ALLOCATED(text, error);
    puts(text);
    free(text);
    return flush_output(error);
}

static bool is_control(unsigned char byte) {
    return byte < ' ' || byte == 0x7F;
}

static void write_text(FILE *stream, const char *bytes, size_t length) {
    bool terminal = isatty(fileno(stream));
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        bool ends_line = byte == '\n' || (byte == '\r' && i + 1 < length && bytes[i + 1] == '\n');
        if (terminal && is_control(byte) && byte != '\t' && !ends_line)
            fprintf(stream, "\\x%02x", byte);
        else
            putc(byte, stream);
    }
}

void print_text(const char *bytes, size_t length) {
    write_text(stdout, bytes, length);
}

void print_aside(const char *bytes, size_t length) {
    bool terminal = isatty(STDERR_FILENO);
    fputs(terminal ? "\033[0;2m" : "", stderr);
    write_text(stderr, bytes, length);
    fputs(terminal ? "\033[0m" : "", stderr);
}

static const char *escape_format(unsigned char byte, bool valid) {
    if (byte == '\n' || byte == '\t')
        return byte == '\n' ? "\\n" : "\\t";
    if (byte == '"' || byte == '\\')
        return "\\%c";
    return valid && !is_control(byte) ? "%c" : "\\x%02x";
}

int escape_text(const char *bytes, size_t length, char *out, size_t room) {
    size_t used = 0, valid_until = 0;
    int width = 0;
    *out = '\0';
    for (size_t i = 0;
         i < length && (used + 10 < room || (i < valid_until && mw_is_continuation(bytes[i])));
         i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (i >= valid_until)
            valid_until = i + mw_utf8_valid(bytes + i, length - i);
        const char *format = escape_format(byte, i < valid_until);
        int added = snprintf(out + used, room - used, format, byte);
        used += (size_t)added;
        if (added > 1 || !mw_is_continuation(bytes[i]))
            width += added;
    }
    return width;
}

void set_style(const char *style) {
    const char *no_color = getenv("NO_COLOR");
    if (isatty(STDOUT_FILENO) && !(no_color && *no_color && strchr(style, ';')))
        printf("\033[%sm", style);
}

void progress_show(progress_bar *bar, const char *what, uint64_t done, uint64_t total) {
    enum {
        WIDTH = 24
    };
    double now = mw_now(), share = total ? (double)done / (double)total : 1;
    if ((now - bar->shown < 0.1 && done < total) || !isatty(STDERR_FILENO))
        return;
    bar->shown = now;
    char name[40];
    escape_text(what, strlen(what), name, sizeof name);
    fprintf(stderr, "\r\033[K%s [%-*.*s] %3.0f%%", name, WIDTH, (int)(share * WIDTH),
            "========================", 100 * share);
    if (total >= 10000000)
        fprintf(stderr, " of %.0f MB", (double)total / 1e6);
}

void progress_end(progress_bar *bar) {
    if (bar->shown)
        fputs("\r\033[K", stderr);
    bar->shown = 0;
}
