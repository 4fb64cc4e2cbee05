#include "editor/buffer.h"

#include "text/characters.h"

/* ---- Changes ---- */

static mw_replacement narrowed(mw_text old, mw_replacement r) {
    size_t same =
        mw_common_bytes(old.bytes + r.begin, r.with.bytes, MW_MIN(r.end - r.begin, r.with.length));
    r.begin += same;
    r.with = mw_part(r.with, same, r.with.length);
    while (r.begin < r.end && r.with.length &&
           old.bytes[r.end - 1] == r.with.bytes[r.with.length - 1]) {
        r.end--;
        r.with.length--;
    }
    return r;
}

/* The text has room for it. */
static void replace(mw_buffer *buffer, mw_replacement r) {
    mw_bytes *text = &buffer->text;
    mw_recent_note(&buffer->recent, mw_buffer_text(buffer), r);
    memmove(text->at + r.begin + r.with.length, text->at + r.end, text->count - r.end);
    mw_copy(text->at + r.begin, r.with.bytes, r.with.length);
    text->count = text->count - (r.end - r.begin) + r.with.length;
    mw_recent_forget_undone(&buffer->recent, mw_buffer_text(buffer));
}

void mw_buffers_lose(mw_buffers *buffers, mw_buffer *buffer) {
    buffers->clock++;
    buffers->bytes -= buffer->text.count;
    free(buffer->text.at);
    buffer->text = (mw_bytes){0};
    mw_recent_release(&buffer->recent);
    buffer->is_lost = true;
}

mw_replacement mw_buffers_replace(mw_buffers *buffers, mw_buffer *buffer, mw_replacement r) {
    size_t length = buffer->text.count - (r.end - r.begin) + r.with.length;
    size_t all_bytes = buffers->bytes - buffer->text.count + length;
    r = narrowed(mw_buffer_text(buffer), r);
    r.time = ++buffers->clock;
    if (buffer->is_lost)
        r.is_by_hand = false;
    buffer->is_lost = false;
    buffer->is_indexed = false;
    if (length > MW_MAX_BUFFER_BYTES || all_bytes > MW_MAX_OPEN_BYTES ||
        !MW_RESERVE(&buffer->text, length + 1)) {
        mw_buffers_lose(buffers, buffer);
        return r;
    }
    if (r.begin < r.end || r.with.length)
        replace(buffer, r);
    buffers->bytes = all_bytes;
    return r;
}

/* ---- Opening and closing ---- */

mw_buffer *mw_buffers_find(const mw_buffers *buffers, mw_text id) {
    for (size_t i = 0; i < buffers->all.count; i++)
        if (mw_same_text(mw_string_text(buffers->all.at[i]->id), id))
            return buffers->all.at[i];
    return NULL;
}

static void free_buffer(mw_buffer *buffer) {
    mw_strings_release(&buffer->earlier_cells);
    free(buffer->id);
    free(buffer->path);
    free(buffer->language);
    free(buffer);
}

/* NULL is copied as NULL. */
static bool copy_string(const char *string, char **copy) {
    *copy = string ? strdup(string) : NULL;
    return *copy || !string;
}

mw_buffer *mw_buffers_open(mw_buffers *buffers, mw_opened opened) {
    mw_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    if (!copy_string(opened.id, &buffer->id) || !copy_string(opened.path, &buffer->path) ||
        !copy_string(opened.language, &buffer->language) || !MW_PUSH(&buffers->all, buffer)) {
        free_buffer(buffer);
        return NULL;
    }
    buffer->name = buffer->path ? buffer->path : buffer->id;
    mw_buffers_replace(buffers, buffer, (mw_replacement){.with = opened.text});
    return buffer;
}

void mw_buffers_close(mw_buffers *buffers, mw_buffer *buffer) {
    size_t kept = 0;
    for (size_t i = 0; i < buffers->all.count; i++)
        if (buffers->all.at[i] != buffer)
            buffers->all.at[kept++] = buffers->all.at[i];
    buffers->all.count = kept;
    mw_buffers_lose(buffers, buffer);
    free_buffer(buffer);
}

void mw_buffers_release(mw_buffers *buffers) {
    while (buffers->all.count)
        mw_buffers_close(buffers, buffers->all.at[buffers->all.count - 1]);
    free(buffers->all.at);
}
