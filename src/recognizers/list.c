#include "recognizers/list.h"

#include "base/limits.h"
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

/* ---- All that a recognizer allows ---- */

enum {
    WIDEST_FORK = 140, /* free text allows more next bytes than this, and no real list does */
    DEEPEST_FORK = 32  /* in a row; real lists have far fewer, and a loop no end of them */
};

/* Each byte still to try leads to a text, so too many show early. */
typedef struct {
    mw_reader *reader;
    const mw_workspace *work;
    uint32_t *bits;
    bool in_string;
    char text[MW_MAX_STRING_BYTES];
    size_t base, known; /* texts found, and those to come */
    mw_strings *found;
    mw_status status;
} gathering;

static bool add_text(gathering *g, size_t length) {
    mw_schema *schema = g->work->settings->schema;
    mw_validation found = {MW_YES, false};
    if (mw_schema_needs_validator(schema))
        g->status =
            mw_schema_validate(schema, (mw_text){g->text, length}, true, &found, g->work->error);
    if (found.is_valid == MW_YES && !mw_strings_add(g->found, (mw_text){g->text, length}))
        g->status = mw_no_memory(g->work->error);
    return g->status == MW_OK;
}

/* The text's first `from` bytes have been looked at. False if there are too many texts. */
static bool gather_from(gathering *g, size_t from, mw_in_json at, size_t forks) {
    size_t length = g->reader->length - g->base;
    if ((g->status = mw_check_interruption(g->work)) != MW_OK)
        return false;
    length += mw_reader_read_forced(g->reader, g->text + length, sizeof g->text - length);
    for (; g->in_string && from < length; from++)
        if (!(at = mw_in_json_after(at, g->text[from])).inside)
            return add_text(g, from + 1);
    char bytes[256];
    size_t count = mw_reader_next_bytes(g->reader, g->work->vocab, g->bits, bytes, sizeof bytes);
    bool may_end = !g->in_string && mw_reader_may_end(g->reader);
    g->known += count + may_end - 1;
    if (g->known > MW_MAX_LISTED || (g->in_string && count > WIDEST_FORK) || forks > DEEPEST_FORK ||
        length == sizeof g->text || (may_end && !add_text(g, length)))
        return false;
    for (size_t i = 0; i < count; i++) {
        g->text[length] = bytes[i];
        mw_reader_back_to(g->reader, g->base + length);
        if (!mw_reader_read(g->reader, (mw_text){bytes + i, 1}) ||
            !gather_from(g, length, at, forks + (count + may_end > 1)))
            return false;
    }
    return true;
}

mw_status mw_list_gather(mw_list *list, mw_reader *reader, const mw_workspace *work,
                         bool in_string) {
    gathering g = {.reader = reader,
                   .work = work,
                   .bits = malloc(mw_mask_words(work->vocab->size) * sizeof(uint32_t)),
                   .in_string = in_string,
                   .base = reader->length,
                   .known = 1,
                   .found = &list->texts};
    MW_ALLOCATED(g.bits, work->error);
    bool few = gather_from(&g, 0, (mw_in_json){.inside = true}, 0);
    mw_reader_back_to(reader, g.base);
    free(g.bits);
    if (!few)
        mw_list_release(list);
    return mw_option_count(list) ? mw_list_index(list, work->error) : g.status;
}
