#include "recognizers/json_marks.h"

static bool is_mark(char byte) {
    return byte == '"' || byte == ',' || byte == ']' || byte == '}';
}

bool mw_find_json_marks(const mw_vocab *vocab, mw_json_marks *marks) {
    for (uint32_t position = 0; position < vocab->size; position++) {
        mw_text text = mw_new_text(vocab, vocab->sorted[position], 0);
        size_t at = 0;
        while (at < text.length && !is_mark(text.bytes[at]))
            at++;
        if (at < text.length && !MW_PUSH(marks, position))
            return false;
    }
    return true;
}
