#include "text/characters.h"

#include "text/utf8.h"

mw_character mw_character_at(mw_text text, size_t at) {
    unsigned char first = (unsigned char)text.bytes[at];
    if (first < 0x80)
        return (mw_character){first, 1};
    size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    if (length > text.length - at || mw_utf8_valid(text.bytes + at, length) != length)
        return (mw_character){MW_NOT_A_CHARACTER, 1};
    uint32_t code = first & (0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (text.bytes[at + i] & 0x3FU);
    return (mw_character){code, length};
}

mw_character mw_character_before(mw_text text, size_t at) {
    size_t start = at - 1;
    while (start > 0 && at - start < 4 && mw_is_continuation(text.bytes[start]))
        start--;
    mw_character found = mw_character_at(text, start);
    return start + found.length == at ? found : (mw_character){MW_NOT_A_CHARACTER, 1};
}

size_t mw_spell_character(uint32_t code, char *bytes) {
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t at = length - 1; at > 0; at--, code >>= 6)
        bytes[at] = (char)(0x80 | (code & 0x3F));
    bytes[0] = (char)(length == 1 ? code : (0xF00U >> length) | code);
    return length;
}

int mw_hex_digit(uint32_t code) {
    if (code >= '0' && code <= '9')
        return (int)code - '0';
    return (code | 0x20) >= 'a' && (code | 0x20) <= 'f' ? (int)(code | 0x20) - 'a' + 10 : -1;
}

uint32_t mw_fold_case(uint32_t code) {
    /* Capitals lie in runs. With a distance of 1, each is followed by its small letter. */
    static const struct {
        uint32_t first, last;
        int distance;
    } runs[] = {{'A', 'Z', 32},       {0xC0, 0xD6, 32},    {0xD8, 0xDE, 32},   {0x100, 0x12E, 1},
                {0x130, 0x130, -199}, {0x132, 0x136, 1},   {0x139, 0x147, 1},  {0x14A, 0x176, 1},
                {0x178, 0x178, -121}, {0x179, 0x17D, 1},   {0x1A0, 0x1A4, 1},  {0x1AF, 0x1AF, 1},
                {0x1CD, 0x1DB, 1},    {0x1F8, 0x21E, 1},   {0x386, 0x386, 38}, {0x388, 0x38A, 37},
                {0x38C, 0x38C, 64},   {0x38E, 0x38F, 63},  {0x391, 0x3AB, 32}, {0x3C2, 0x3C2, 1},
                {0x400, 0x40F, 80},   {0x410, 0x42F, 32},  {0x460, 0x480, 1},  {0x48A, 0x4BE, 1},
                {0x4C1, 0x4CD, 1},    {0x4D0, 0x52E, 1},   {0x531, 0x556, 48}, {0x1E00, 0x1E94, 1},
                {0x1EA0, 0x1EFE, 1},  {0xFF21, 0xFF3A, 32}};
    for (size_t i = 0; i < MW_COUNT(runs) && code >= runs[i].first; i++)
        if (code <= runs[i].last && (runs[i].distance != 1 || (code - runs[i].first) % 2 == 0))
            return code + (uint32_t)runs[i].distance;
    return code;
}

bool mw_is_letter(uint32_t code) {
    /* Unicode's blocks of punctuation, symbols and spaces. Emoji count as letters, as do the
     * joiners between them, so that no sequence of them is cut. */
    static const uint32_t others[][2] = {
        {0x80, 0xA9},     {0xAB, 0xB4},     {0xB6, 0xB9},     {0xBB, 0xBF},     {0xD7, 0xD7},
        {0xF7, 0xF7},     {0x60C, 0x60D},   {0x61B, 0x61F},   {0x6D4, 0x6D4},   {0x964, 0x965},
        {0x2000, 0x200B}, {0x200E, 0x20CF}, {0x2190, 0x25FF}, {0x27C0, 0x2AFF}, {0x2E00, 0x2E7F},
        {0x3000, 0x3004}, {0x3008, 0x3020}, {0x30FB, 0x30FB}, {0xFE10, 0xFE1F}, {0xFE30, 0xFE6F},
        {0xFF01, 0xFF0F}, {0xFF1A, 0xFF20}, {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65}};
    if (code < 0x80)
        return mw_is_word_byte((unsigned char)code);
    for (size_t i = 0; i < MW_COUNT(others); i++)
        if (code >= others[i][0] && code <= others[i][1])
            return false;
    return true;
}

bool mw_is_east_asian(uint32_t code) {
    return mw_is_letter(code) &&
           ((code >= 0x2E80 && code <= 0xA4CF) || (code >= 0xAC00 && code <= 0xD7FF) ||
            (code >= 0xF900 && code <= 0xFAFF) || (code >= 0xFF66 && code <= 0xFFDF) ||
            (code >= 0x20000 && code <= 0x3FFFF));
}

bool mw_joins_words(uint32_t code) {
    bool picture = (code >= 0x2600 && code <= 0x27BF) || code >= 0x1F000;
    return mw_is_letter(code) && !mw_is_east_asian(code) && !picture;
}

bool mw_is_blank(uint32_t code) {
    return code == ' ' || code == '\t' || code == 0xA0 || code == 0x3000 ||
           (code >= 0x2000 && code <= 0x200B);
}

static int bracket_kind(uint32_t code, size_t side) {
    static const uint32_t pairs[MW_BRACKET_KINDS][2] = {
        {'(', ')'},       {'[', ']'},       {'{', '}'},       {0xFF08, 0xFF09},
        {0x300C, 0x300D}, {0x3010, 0x3011}, {0x300A, 0x300B}, {0x201C, 0x201D}};
    for (int kind = 0; kind < MW_BRACKET_KINDS; kind++)
        if (pairs[kind][side] == code)
            return kind;
    return -1;
}

int mw_opens(uint32_t code) {
    return bracket_kind(code, 0);
}

int mw_closes(uint32_t code) {
    return bracket_kind(code, 1);
}

/* ---- Words ---- */

static bool is_digit(uint32_t code) {
    return code >= '0' && code <= '9';
}

/* Whether the character at `at` is one of a word's: a letter, or what joins two. */
static mw_finding belongs_to_word(mw_text text, size_t at, bool whole) {
    if (at == text.length)
        return whole ? MW_NO : MW_TOO_SOON;
    mw_character own = mw_character_at(text, at);
    if (mw_is_letter(own.code))
        return MW_YES;
    uint32_t before = at ? mw_character_before(text, at).code : ' ';
    bool apostrophe = (own.code == '\'' || own.code == 0x2019) && mw_is_letter(before);
    if (!apostrophe && !(own.code == '.' && is_digit(before)))
        return MW_NO;
    if (at + own.length == text.length)
        return whole ? MW_NO : MW_TOO_SOON;
    uint32_t after = mw_character_at(text, at + own.length).code;
    return (apostrophe ? mw_is_letter(after) : is_digit(after)) ? MW_YES : MW_NO;
}

mw_finding mw_is_inside_word(mw_text text, size_t at, bool whole) {
    if (at == 0)
        return MW_NO;
    mw_finding left = belongs_to_word(text, at - mw_character_before(text, at).length, whole);
    return left == MW_YES ? belongs_to_word(text, at, whole) : left;
}

/* ---- Lines ---- */

size_t mw_line_start(mw_text text, size_t at) {
    while (at > 0 && !mw_ends_line((unsigned char)text.bytes[at - 1]))
        at--;
    return at;
}

size_t mw_line_end(mw_text text, size_t at) {
    while (at < text.length && !mw_ends_line((unsigned char)text.bytes[at]))
        at++;
    return at;
}

char mw_read_uri_byte(const char **at) {
    const char *start = (*at)++;
    int high = *start == '%' ? mw_hex_digit((unsigned char)start[1]) : -1;
    int low = high >= 0 ? mw_hex_digit((unsigned char)start[2]) : -1;
    if (low < 0)
        return *start;
    *at += 2;
    return (char)(16 * high + low);
}

size_t mw_next_line(mw_text text, size_t at) {
    size_t end = mw_line_end(text, at);
    if (end + 1 < text.length && !memcmp(text.bytes + end, "\r\n", 2))
        return end + 2;
    return MW_MIN(end + 1, text.length);
}

size_t mw_skip_blanks(mw_text text, size_t at) {
    while (at < text.length && mw_is_blank(mw_character_at(text, at).code))
        at += mw_character_at(text, at).length;
    return at;
}

size_t mw_back_over_blanks(mw_text text, size_t at) {
    while (at > 0 && mw_is_blank(mw_character_before(text, at).code))
        at -= mw_character_before(text, at).length;
    return at;
}
