#include "recognizers/symbols.h"

#include "text/characters.h"
#include "text/utf8.h"

static size_t add_character(mw_symbolizer *s, uint32_t code, char *symbols) {
    size_t count = 0;
    bool in_word = code != MW_NOT_A_CHARACTER && mw_joins_words(code);
    if (in_word != s->in_word)
        symbols[count++] = in_word ? MW_WORD_START : MW_WORD_END;
    *s = (mw_symbolizer){.in_word = in_word};
    if (code != MW_NOT_A_CHARACTER)
        return count + mw_spell_character(mw_fold_case(code), symbols + count);
    symbols[count] = '\xFD';
    return count + 1;
}

size_t mw_symbolize(mw_symbolizer *s, char byte, char *symbols) {
    if (!s->cut_length && (unsigned char)byte < 0x80)
        return add_character(s, (uint32_t)byte, symbols);
    size_t length = ++s->cut_length;
    s->cut[length - 1] = byte;
    if (mw_utf8_unfinished(s->cut, length) == length)
        return 0;
    uint32_t code = mw_character_at((mw_text){s->cut, length}, 0).code;
    size_t count = add_character(s, code, symbols);
    /* The byte that broke a character off may start another. */
    if (code == MW_NOT_A_CHARACTER && length > 1)
        count += mw_symbolize(s, byte, symbols + count);
    return count;
}

bool mw_symbolize_phrase(mw_text phrase, mw_bytes *symbols) {
    mw_symbolizer s = {0};
    for (size_t at = 0; at < phrase.length; at++) {
        if (!MW_RESERVE(symbols, symbols->count + MW_MOST_SYMBOLS))
            return false;
        symbols->count += mw_symbolize(&s, phrase.bytes[at], symbols->at + symbols->count);
    }
    return !s.in_word || MW_PUSH(symbols, MW_WORD_END);
}
