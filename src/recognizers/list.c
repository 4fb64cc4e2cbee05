#include "recognizers/list.h"

#include "text/characters.h"
#include "text/utf8.h"

mw_status mw_list_index(mw_list *list, mw_error *error) {
    MW_ALLOCATED(mw_matcher_build(&list->trie, &list->texts), error);
    list->option_at = malloc(list->trie.count * sizeof *list->option_at);
    MW_ALLOCATED(list->option_at, error);
    for (size_t state = 0; state < list->trie.count; state++)
        list->option_at[state] = MW_NO_OPTION;
    for (size_t option = 0; option < mw_option_count(list); option++) {
        mw_text text = mw_string_at(&list->texts, option);
        size_t *own = &list->option_at[mw_matcher_find(&list->trie, text)];
        if (*own != MW_NO_OPTION)
            return mw_fail(error, MW_ERROR_ARGUMENT, "choices has '%.*s' twice",
                           (int)MW_MIN(text.length, 60), text.bytes);
        *own = option;
    }
    return MW_OK;
}

void mw_list_release(mw_list *list) {
    mw_strings_release(&list->texts);
    free(list->trie.at);
    free(list->option_at);
    *list = (mw_list){0};
}

/* ---- Judging a text ---- */

static mw_finding ends_word_at(mw_text text, size_t at, bool ended) {
    uint32_t last = at ? mw_character_before(text, at).code : ' ';
    if (last == MW_NOT_A_CHARACTER || !mw_joins_words(last))
        return MW_YES;
    size_t left = text.length - at;
    if (left < 4 && mw_utf8_unfinished(text.bytes + at, left) == left)
        return ended ? MW_YES : MW_TOO_SOON;
    uint32_t next = mw_character_at(text, at).code;
    return next != MW_NOT_A_CHARACTER && mw_joins_words(next) ? MW_NO : MW_YES;
}

mw_standing mw_list_judge(const mw_list *list, mw_text text, bool ended) {
    mw_standing standing = {MW_NO_OPTION, MW_NO_OPTION, false, 0};
    for (size_t at = 0;; at++) {
        size_t option = list->option_at[standing.state];
        mw_finding ends = option == MW_NO_OPTION ? MW_NO : ends_word_at(text, at, ended);
        if (ends != MW_NO)
            standing.maybe = ends == MW_TOO_SOON ? option : MW_NO_OPTION;
        if (ends == MW_YES)
            standing.sure = option;
        if (at == text.length) {
            standing.grows = !ended && list->trie.at[standing.state].child;
            return standing;
        }
        standing.state = mw_matcher_extend(&list->trie, standing.state, text.bytes[at]);
        if (!standing.state)
            return standing;
    }
}
