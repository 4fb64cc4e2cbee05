#include "prefix/prompt.h"

#include "base/limits.h"
#include "text/encode.h"
#include "text/utf8.h"

void mw_prompt_release(mw_prompt *prompt) {
    free(prompt->ids.at);
    free(prompt->tail.at);
    free(prompt->witnesses.paths.at);
    memset(prompt, 0, sizeof *prompt);
}

mw_status mw_prompt_check_length(const mw_inquiry *inquiry, const char *text, size_t length) {
    MW_TRY(mw_check_text(text, length, "the prompt", inquiry->error));
    /* Under this size, tokenizing is quick enough to report the true count. */
    const size_t small = 1 << 20;
    size_t least = length / MW_MAX(inquiry->vocab->longest, 1);
    if (!inquiry->settings->truncate && length > small && least > inquiry->engine->context)
        return mw_fail(inquiry->error, MW_ERROR_CONTEXT,
                       "the prompt has at least %zu tokens, but the context holds %zu", least,
                       inquiry->engine->context);
    return MW_OK;
}

/* How many of the last bytes follow the last one that the vocabulary lacks. */
static size_t spellable_suffix(const mw_vocab *vocab, const char *text, size_t length) {
    size_t count = 0;
    while (count < length && vocab->spellable[(unsigned char)text[length - 1 - count]])
        count++;
    return count;
}

/* Goes back over text tokens for at most `bytes`, and not below `floor`. */
static size_t back_up_within(const mw_vocab *vocab, const mw_tokens *ids, size_t floor,
                             size_t bytes) {
    size_t index = ids->count;
    for (size_t size; index > floor; index--, bytes -= size) {
        size = mw_spelled_length(vocab, ids->at[index - 1]);
        if (!size || size > bytes)
            break;
    }
    return index;
}

/* Moves the trunk back until the tail has the length that the settings ask for. */
static void lengthen_tail(const mw_inquiry *inquiry, mw_prompt *prompt, size_t floor, size_t cut) {
    size_t bytes = cut;
    for (size_t i = prompt->trunk; i < prompt->ids.count; i++)
        bytes += mw_spelled_length(inquiry->vocab, prompt->ids.at[i]);
    while (prompt->trunk > floor && (double)bytes < inquiry->settings->tail_bytes)
        bytes += mw_spelled_length(inquiry->vocab, prompt->ids.at[--prompt->trunk]);
}

/* The tokenizer never sees a cut character; its own path goes through it bytewise. */
static bool add_cut_character(const mw_vocab *vocab, const char *bytes, size_t count,
                              mw_prompt *prompt) {
    for (size_t i = 0; i < count; i++) {
        mw_token byte = mw_vocab_find(vocab, bytes + i, 1);
        if (byte == MW_NO_TOKEN)
            break;
        if (!MW_PUSH(&prompt->ids, byte))
            return false;
    }
    return MW_APPEND(&prompt->tail, bytes, count);
}

static mw_status add_text(const mw_inquiry *inquiry, const char *text, size_t length,
                          mw_prompt *prompt) {
    const mw_vocab *vocab = inquiry->vocab;
    const mw_settings *settings = inquiry->settings;
    size_t given = prompt->ids.count, spellable = spellable_suffix(vocab, text, length);
    size_t cut = settings->conditioning ? mw_utf8_unfinished(text, length) : 0;
    if (cut > spellable)
        cut = 0;
    unsigned flags = (settings->parse_special ? MW_PARSE_SPECIAL : 0) | (given ? MW_CONTINUING : 0);
    const mw_document *document;
    MW_TRY(mw_documents_encode(inquiry->documents, vocab, text, length - cut, flags, &document,
                               inquiry->error));
    MW_ALLOCATED(MW_APPEND(&prompt->ids, document->ids.at, document->ids.count), inquiry->error);
    prompt->notes |= (spellable < length ? MW_NOTE_UNSPELLABLE : 0) |
                     (document->aligned ? 0 : MW_NOTE_NORMALIZED);
    prompt->trunk = prompt->ids.count;
    if (!settings->conditioning)
        return MW_OK;
    size_t floor =
        back_up_within(vocab, &prompt->ids, given, spellable < length ? spellable - cut : SIZE_MAX);
    MW_TRY(mw_settle_trunk(vocab, &prompt->ids, floor, &prompt->trunk, &prompt->witnesses,
                           inquiry->error));
    lengthen_tail(inquiry, prompt, floor, cut);
    MW_ALLOCATED(mw_append_spelling(vocab, prompt->ids.at + prompt->trunk,
                                    prompt->ids.count - prompt->trunk, &prompt->tail) &&
                     add_cut_character(vocab, text + length - cut, cut, prompt),
                 inquiry->error);
    return MW_OK;
}

mw_status mw_prompt_start_with_bos(const mw_inquiry *inquiry, mw_prompt *prompt) {
    mw_token bos = mw_vocab_bos(inquiry->vocab);
    if (bos == MW_NO_TOKEN)
        return mw_fail(inquiry->error, MW_ERROR_ARGUMENT,
                       "this prompt must start from BOS or a document separator, and the model has "
                       "neither; give it more text");
    if (prompt->trunk && prompt->ids.at[0] == bos)
        return MW_OK;
    MW_ALLOCATED(MW_PUSH(&prompt->ids, bos), inquiry->error);
    memmove(prompt->ids.at + 1, prompt->ids.at, (prompt->ids.count - 1) * sizeof bos);
    prompt->ids.at[0] = bos;
    prompt->trunk++;
    prompt->witnesses.start++;
    return MW_OK;
}

mw_status mw_prompt_split(const mw_inquiry *inquiry, const mw_token *ids, size_t id_count,
                          const char *text, size_t length, mw_prompt *prompt) {
    MW_TRY(mw_check_ids(ids, id_count, inquiry->vocab->size, "the prompt", inquiry->error));
    MW_TRY(mw_prompt_check_length(inquiry, text, length));
    MW_ALLOCATED(MW_APPEND(&prompt->ids, ids, id_count) && MW_RESERVE(&prompt->tail, 1),
                 inquiry->error);
    prompt->trunk = id_count;
    if (length)
        MW_TRY(add_text(inquiry, text, length, prompt));
    double bos = inquiry->settings->bos;
    bool wanted = bos < 0 ? !id_count && mw_vocab_adds_bos(inquiry->vocab) : bos > 0;
    return wanted || !prompt->trunk ? mw_prompt_start_with_bos(inquiry, prompt) : MW_OK;
}

size_t mw_far_start(const mw_inquiry *inquiry, const char *text, size_t length) {
    size_t kept = MW_MAX(16 * inquiry->engine->context, (size_t)1 << 17);
    if (!inquiry->settings->truncate || !text || length < 2 * kept || length > MW_MAX_PROMPT_BYTES)
        return 0;
    size_t start = (length / kept - 1) * kept;
    for (int i = 0; i < 3 && (text[start] & 0xC0) == 0x80; i++)
        start++;
    return start;
}

mw_range mw_truncated_part(const mw_inquiry *inquiry, const mw_token *ids, size_t length) {
    size_t context = inquiry->engine->context, step = MW_MAX(context / 4, 1);
    size_t excess = length - MW_MIN(length, context);
    size_t first = ids[0] == mw_vocab_bos(inquiry->vocab) && context > 1;
    return (mw_range){first, first + (excess + step - 1) / step * step};
}

mw_status mw_prompt_fit(const mw_inquiry *inquiry, mw_prompt *prompt, size_t room) {
    size_t context = inquiry->engine->context, length = prompt->ids.count;
    mw_range part = mw_truncated_part(inquiry, prompt->ids.at, length + MW_MIN(room, context / 4));
    size_t dropped = part.end - part.begin;
    if (inquiry->settings->truncate && dropped && part.end < prompt->trunk + part.begin &&
        part.end <= prompt->trunk) {
        memmove(prompt->ids.at + part.begin, prompt->ids.at + part.end,
                (length - part.end) * sizeof(mw_token));
        prompt->ids.count -= dropped;
        prompt->trunk -= dropped;
        prompt->witnesses.start -= dropped;
        prompt->notes |= MW_NOTE_TRUNCATED;
    }
    if (prompt->ids.count > context)
        return mw_fail(inquiry->error, MW_ERROR_CONTEXT,
                       "the prompt has %zu tokens, but the context holds %zu; shorten it, or turn "
                       "on truncate",
                       length, context);
    return MW_OK;
}
