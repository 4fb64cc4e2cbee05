#include "json/verbatim.h"

#include <stdio.h>

#define MARK '\xFF'

json_t *mw_verbatim(mw_text json) {
    mw_bytes text = {0};
    bool stored = MW_PUSH(&text, MARK) && MW_APPEND(&text, json.bytes, json.length);
    json_t *value = stored ? json_stringn_nocheck(text.at, text.count) : NULL;
    free(text.at);
    return value;
}

const char *mw_verbatim_text(const json_t *value) {
    const char *text = json_string_value(value);
    return text && *text == MARK ? text + 1 : NULL;
}

/* ---- Writing ---- */

static int append_text(const char *text, size_t size, void *out) {
    return MW_APPEND((mw_bytes *)out, text, size) ? 0 : -1;
}

typedef struct {
    mw_bytes text;
    bool is_exact; /* reals read back as they are, where 15 digits would not */
} writer;

/* The fewest that lose nothing: with 17, 0.1 would be a minimum that 0.1 is under. */
static int digits_for(double real) {
    char text[32];
    for (int digits = 15; digits < 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            return digits;
    }
    return 17;
}

static bool write_leaf(const json_t *value, writer *w) {
    int digits = w->is_exact && json_is_real(value) ? digits_for(json_real_value(value)) : 15;
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    const char *verbatim = mw_verbatim_text(value);
    if (verbatim)
        return MW_APPEND(&w->text, verbatim, strlen(verbatim));
    return json_dump_callback(value, append_text, &w->text, flags) == 0;
}

static bool write_value(json_t *value, writer *w);

static bool write_array(const json_t *array, writer *w) {
    bool written = MW_PUSH(&w->text, '[');
    for (size_t i = 0; written && i < json_array_size(array); i++)
        written = (i == 0 || MW_PUSH(&w->text, ',')) && write_value(json_array_get(array, i), w);
    return written && MW_PUSH(&w->text, ']');
}

static bool write_object(json_t *object, writer *w) {
    bool written = MW_PUSH(&w->text, '{');
    size_t start = w->text.count;
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        json_t *key = json_string_nocheck(name);
        written = written && (w->text.count == start || MW_PUSH(&w->text, ',')) &&
                  write_leaf(key, w) && MW_PUSH(&w->text, ':') && write_value(value, w);
        json_decref(key);
    }
    return written && MW_PUSH(&w->text, '}');
}

static bool write_value(json_t *value, writer *w) {
    if (json_is_array(value))
        return write_array(value, w);
    return json_is_object(value) ? write_object(value, w) : write_leaf(value, w);
}

json_t *mw_pack_json(json_t *value) {
    writer w = {0};
    json_t *packed = write_value(value, &w) ? mw_verbatim(mw_text_of(w.text)) : NULL;
    json_decref(value);
    free(w.text.at);
    return packed;
}

static char *dump(json_t *value, writer w) {
    if (!write_value(value, &w) || !MW_PUSH(&w.text, '\0')) {
        free(w.text.at);
        w.text.at = NULL;
    }
    json_decref(value);
    return w.text.at;
}

char *mw_dump_json(json_t *value) {
    return dump(value, (writer){0});
}

char *mw_dump_json_exactly(json_t *value) {
    return dump(value, (writer){.is_exact = true});
}
