#include "questions/suggest/words.h"

#include "base/limits.h"
#include "text/utf8.h"

#define NO_TOKENS SIZE_MAX

static mw_status deliver(mw_words *words, mw_node_tokens tokens, uint32_t word);

static double mass_of(const mw_words *words, size_t node, mw_range part) {
    const mw_node *from = &words->search->nodes.at[node];
    size_t begin = part.begin - from->range.begin, end = part.end - from->range.begin;
    return begin == end ? 0 : from->raw[end - 1] - (begin ? from->raw[begin - 1] : 0);
}

static void check_bans(mw_words *words, mw_word *word) {
    char text[MW_MAX_SUGGESTION_BYTES + 1];
    for (const mw_word *at = word; at->length; at = &words->words.at[at->parent])
        text[at->length - 1] = (char)at->byte;
    word->banned = !mw_reader_read(&words->bans, (mw_text){text, word->length});
    word->ends_banned = !mw_reader_may_end(&words->bans);
    mw_reader_back_to(&words->bans, 0);
}

/* 0 if memory is short. */
static uint32_t child_of(mw_words *words, uint32_t parent, unsigned char byte) {
    const mw_word *from = &words->words.at[parent];
    for (uint32_t child = from->child; child; child = words->words.at[child].sibling)
        if (words->words.at[child].byte == byte)
            return child;
    mw_word word = {.parent = parent,
                    .sibling = from->child,
                    .length = from->length + 1,
                    .byte = byte,
                    .in_word = mw_is_word_byte(byte),
                    .waiting = NO_TOKENS};
    if (words->bans.state)
        check_bans(words, &word);
    if (!mw_phrases_are_sound(&words->bans) || !MW_PUSH(&words->words, word))
        return 0;
    return words->words.at[parent].child = (uint32_t)words->words.count - 1;
}

/* A token that ends on this string makes a node, whose row will say how the string goes on. */
static mw_status settle_exact(mw_words *words, mw_node_tokens tokens, mw_range exact,
                              uint32_t word) {
    mw_search *search = words->search;
    if (tokens.depth == 0) { /* tokens without bytes end the text */
        if (words->words.at[word].in_word && !words->words.at[word].ends_banned)
            words->words.at[word].ended += mass_of(words, tokens.node, exact);
        return MW_OK;
    }
    for (size_t at = exact.begin; at < exact.end; at++) {
        double mass = mass_of(words, tokens.node, (mw_range){at, at + 1});
        if (mass > 0)
            MW_TRY(mw_search_extend(search, tokens.node, search->work->vocab->sorted[at],
                                    log(mass) + words->unit, word));
    }
    return MW_OK;
}

/* Splits the tokens by their next byte. The recursion is as deep as a suggestion is long. */
static mw_status settle(mw_words *words, mw_node_tokens tokens, uint32_t word) {
    const mw_vocab *vocab = words->search->work->vocab;
    mw_range group = {tokens.range.begin, mw_range_exact_end(vocab, tokens.range, tokens.depth)};
    MW_TRY(settle_exact(words, tokens, group, word));
    while (group.end < tokens.range.end) {
        unsigned char byte;
        group = mw_range_first_group(vocab, (mw_range){group.end, tokens.range.end}, tokens.depth,
                                     &byte);
        mw_word *here = &words->words.at[word];
        double mass = mass_of(words, tokens.node, group);
        size_t shortest_suggestion = here->length + (mw_is_word_byte(byte) ? 1 : 2);
        if (here->in_word && !mw_is_word_byte(byte)) {
            here->ended += here->ends_banned ? 0 : mass;
        } else if (mass > 0 && shortest_suggestion <= MW_MAX_SUGGESTION_BYTES) {
            uint32_t child = child_of(words, word, byte);
            MW_ALLOCATED(child, words->search->work->error);
            MW_TRY(
                deliver(words, (mw_node_tokens){tokens.node, tokens.depth + 1, 0, group}, child));
        }
    }
    return MW_OK;
}

static mw_status deliver(mw_words *words, mw_node_tokens tokens, uint32_t word) {
    mw_word *here = &words->words.at[word];
    if (here->banned)
        return MW_OK;
    if (here->expanded)
        return settle(words, tokens, word);
    tokens.next = here->waiting;
    MW_ALLOCATED(MW_PUSH(&words->waiting, tokens), words->search->work->error);
    here->waiting = words->waiting.count - 1;
    here->through += mass_of(words, tokens.node, tokens.range);
    return MW_OK;
}

mw_status mw_words_expand(mw_words *words, uint32_t word) {
    words->words.at[word].expanded = true;
    for (size_t i = words->words.at[word].waiting; i != NO_TOKENS; i = words->waiting.at[i].next)
        MW_TRY(settle(words, words->waiting.at[i], word));
    return MW_OK;
}

mw_status mw_words_take_in(mw_words *words, size_t index) {
    mw_search *search = words->search;
    const mw_node *node = &search->nodes.at[index];
    size_t count = mw_cover_count(node);
    mw_weigh_doubles(search->list.loops, node->raw, count, words->unit, 1, node->raw);
    for (size_t i = 1; i < count; i++)
        node->raw[i] += node->raw[i - 1];
    mw_node_tokens tokens = {index, mw_typed_after(search, index), 0, node->range};
    return deliver(words, tokens, (uint32_t)node->position);
}

mw_status mw_words_begin(mw_words *words, mw_search *search) {
    words->search = search;
    words->unit = mw_search_totals(search).found;
    MW_ALLOCATED(MW_PUSH(&words->words, ((mw_word){.expanded = true})), search->work->error);
    return MW_OK;
}

void mw_words_release(mw_words *words) {
    free(words->words.at);
    free(words->waiting.at);
    mw_reader_close(&words->bans);
}

void mw_words_survey(mw_words *words) {
    const mw_search *search = words->search;
    mw_word *all = words->words.at;
    for (size_t i = 0; i < words->words.count; i++) {
        all[i].unopened = 0;
        all[i].in_doubt = false;
    }
    for (size_t node = 0; node < search->nodes.count; node++)
        if (!search->nodes.at[node].opened)
            all[search->nodes.at[node].position].unopened +=
                exp(search->nodes.at[node].weight - words->unit);
    for (size_t i = 1; i < words->words.count; i++)
        all[i].unopened = all[i].banned ? 0 : all[i].unopened + all[all[i].parent].unopened;
}
