/* Characters as a reader sees them: words, blanks and brackets, in any script. */
#ifndef MW_CHARACTERS_H
#define MW_CHARACTERS_H

#include "base/base.h"

enum {
    MW_NOT_A_CHARACTER = 0x110000,
    MW_BRACKET_KINDS = 8
};

typedef struct {
    uint32_t code;
    size_t length; /* 1 for a byte that starts no character */
} mw_character;

/* `at` must be less than the text's length, and for the second more than 0. */
mw_character mw_character_at(mw_text text, size_t at);
mw_character mw_character_before(mw_text text, size_t at);

/* Writes up to four bytes, and returns how many. */
size_t mw_spell_character(uint32_t code, char *bytes);
/* Its value, or -1. */
int mw_hex_digit(uint32_t code);
/* Reads one byte of a URI, where %20 is a space, and moves past it. */
char mw_read_uri_byte(const char **at);
/* Lower case, for the Latin, Greek, Cyrillic and Armenian scripts. */
uint32_t mw_fold_case(uint32_t code);

/* Letters, digits, marks and `_`. */
bool mw_is_letter(uint32_t code);
/* A letter of Chinese, Japanese or Korean, which do not always put spaces between words. */
bool mw_is_east_asian(uint32_t code);
/* Any other letter, but no picture. */
bool mw_joins_words(uint32_t code);
/* Whitespace that does not end a line. */
bool mw_is_blank(uint32_t code);
/* The kind of bracket, or -1. */
int mw_opens(uint32_t code);
int mw_closes(uint32_t code);

typedef enum {
    MW_NO,
    MW_YES,
    MW_TOO_SOON /* it depends on what comes after the text */
} mw_finding;

/* Whether `at` is inside a word, such as `I'm` or `3.14`. A text that is not `whole` may go on. */
mw_finding mw_is_inside_word(mw_text text, size_t at, bool whole);

static inline bool mw_ends_line(uint32_t code) {
    return code == '\n' || code == '\r';
}

static inline mw_text mw_part(mw_text text, size_t begin, size_t end) {
    return (mw_text){text.bytes + begin, end - begin};
}

size_t mw_line_start(mw_text text, size_t at);
size_t mw_line_end(mw_text text, size_t at);
/* The line that starts there, without its end. */
static inline mw_text mw_line_at(mw_text text, size_t start) {
    return mw_part(text, start, mw_line_end(text, start));
}

/* Where the line after this one starts, or else the text's end. */
size_t mw_next_line(mw_text text, size_t at);
/* The first place from `at` on, and the last up to `at`, with no blanks on that side. */
size_t mw_skip_blanks(mw_text text, size_t at);
size_t mw_back_over_blanks(mw_text text, size_t at);

#endif
