#include "search/prompt.h"

#include "base/limits.h"
#include "text/encode.h"
#include "text/utf8.h"

void mw_prompt_release(mw_prompt *prompt) {
    free(prompt->ids.at);
    free(prompt->tail.at);
    free(prompt->witnesses.paths.at);
    memset(prompt, 0, sizeof *prompt);
}

static mw_status too_long(const mw_work *work, const char *qualifier, size_t count) {
    return mw_fail(work->error, MW_ERROR_CONTEXT,
                   "the prompt has %s%zu tokens, but the context holds %zu; shorten it, or turn "
                   "on truncate",
                   qualifier, count, work->engine->context);
}

/* Each takes a token, and a call of the tokenizer for the text up to the next. */
static size_t count_broken_bytes(const mw_vocab *vocab, const char *text, size_t length) {
    size_t count = 0;
    for (size_t at = 0; (at += mw_utf8_valid(text + at, length - at)) < length; at++)
        count += mw_vocab_find(vocab, text + at, 1) != MW_NO_TOKEN;
    return count;
}

/* Refuses a text that cannot fit, where tokenizing it to tell the true count would be slow. */
static mw_status check_length(const mw_work *work, const char *text, size_t length) {
    const size_t quick_bytes = 1 << 20, unnoticed_bytes = 1 << 14;
    MW_TRY(mw_check_text(text, length, "the prompt", work->error));
    if (length < unnoticed_bytes)
        return MW_OK;
    MW_TRY(mw_check_interruption(work));
    if (work->settings->truncate || length <= work->engine->context)
        return MW_OK;
    size_t least = length > quick_bytes ? length / MW_MAX(work->vocab->longest, 1) : 0;
    if (least <= work->engine->context)
        least = count_broken_bytes(work->vocab, text, length);
    return least > work->engine->context ? too_long(work, "at least ", least) : MW_OK;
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
static void lengthen_tail(const mw_work *work, mw_prompt *prompt, size_t floor, size_t cut) {
    size_t bytes = cut;
    for (size_t i = prompt->trunk; i < prompt->ids.count; i++)
        bytes += mw_spelled_length(work->vocab, prompt->ids.at[i]);
    while (prompt->trunk > floor && (double)bytes < work->settings->tail_bytes)
        bytes += mw_spelled_length(work->vocab, prompt->ids.at[--prompt->trunk]);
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

static mw_status add_text(const mw_work *work, const char *text, size_t length, bool special,
                          mw_prompt *prompt) {
    const mw_vocab *vocab = work->vocab;
    const mw_settings *settings = work->settings;
    size_t given = prompt->ids.count, spellable = spellable_suffix(vocab, text, length);
    size_t cut = settings->conditioning ? mw_utf8_unfinished(text, length) : 0;
    if (cut > spellable)
        cut = 0;
    unsigned flags = (special ? MW_PARSE_SPECIAL : 0) | (given ? MW_CONTINUING : 0);
    bool aligned;
    MW_TRY(mw_documents_encode(work->documents, vocab, text, length - cut, flags, &prompt->ids,
                               &aligned, work->error));
    prompt->notes |=
        (spellable < length ? MW_NOTE_UNSPELLABLE : 0) | (aligned ? 0 : MW_NOTE_NORMALIZED);
    prompt->trunk = prompt->ids.count;
    if (!settings->conditioning)
        return MW_OK;
    size_t floor =
        back_up_within(vocab, &prompt->ids, given, spellable < length ? spellable - cut : SIZE_MAX);
    MW_TRY(mw_settle_trunk(work, &prompt->ids, floor, &prompt->trunk, &prompt->witnesses));
    lengthen_tail(work, prompt, floor, cut);
    MW_ALLOCATED(mw_append_spelling(vocab, prompt->ids.at + prompt->trunk,
                                    prompt->ids.count - prompt->trunk, &prompt->tail) &&
                     add_cut_character(vocab, text + length - cut, cut, prompt),
                 work->error);
    return MW_OK;
}

mw_status mw_prompt_start_with_bos(const mw_work *work, mw_prompt *prompt) {
    mw_token bos = mw_vocab_bos(work->vocab);
    if (bos == MW_NO_TOKEN)
        return mw_fail(work->error, MW_ERROR_ARGUMENT,
                       "this prompt must start from BOS or a document separator, and the model has "
                       "neither; give it more text");
    if (prompt->trunk && prompt->ids.at[0] == bos)
        return MW_OK;
    MW_ALLOCATED(MW_PUSH(&prompt->ids, bos), work->error);
    memmove(prompt->ids.at + 1, prompt->ids.at, (prompt->ids.count - 1) * sizeof bos);
    prompt->ids.at[0] = bos;
    prompt->added_bos = true;
    prompt->trunk++;
    prompt->witnesses.start++;
    return MW_OK;
}

mw_status mw_prompt_split(const mw_work *work, const mw_token *ids, size_t id_count,
                          const char *text, size_t length, mw_prompt *prompt) {
    MW_TRY(mw_check_ids(ids, id_count, work->vocab->size, "the prompt", work->error));
    MW_TRY(check_length(work, text, length));
    MW_ALLOCATED(MW_APPEND(&prompt->ids, ids, id_count) && MW_RESERVE(&prompt->tail, 1),
                 work->error);
    prompt->trunk = id_count;
    if (length)
        MW_TRY(add_text(work, text, length, work->settings->parse_special != 0, prompt));
    double bos = work->settings->bos;
    bool wanted = bos < 0 ? !id_count && mw_vocab_adds_bos(work->vocab) : bos > 0;
    return wanted || !prompt->trunk ? mw_prompt_start_with_bos(work, prompt) : MW_OK;
}

/* How many bytes truncation may drop without tokenizing them. It moves in large steps too. */
static size_t far_start(const mw_work *work, const char *text, size_t length) {
    size_t kept = MW_MAX(16 * work->engine->context, (size_t)1 << 17);
    if (!work->settings->truncate || !text || length < 2 * kept || length > MW_MAX_PROMPT_BYTES)
        return 0;
    size_t start = (length / kept - 1) * kept;
    for (int i = 0; i < 3 && mw_is_continuation(text[start]); i++)
        start++;
    return start;
}

mw_status mw_prompt_fit(const mw_work *work, mw_prompt *prompt, size_t room) {
    size_t context = work->engine->context, length = prompt->ids.count;
    mw_range part = mw_truncated_part(work, prompt->ids.at, length + MW_MIN(room, context / 4));
    size_t dropped = part.end - part.begin;
    if (work->settings->truncate && dropped && part.end < prompt->trunk + part.begin &&
        part.end <= prompt->trunk) {
        memmove(prompt->ids.at + part.begin, prompt->ids.at + part.end,
                (length - part.end) * sizeof(mw_token));
        prompt->ids.count -= dropped;
        prompt->trunk -= dropped;
        prompt->witnesses.start -= dropped;
        prompt->notes |= MW_NOTE_TRUNCATED;
    }
    return prompt->ids.count > context ? too_long(work, "", length) : MW_OK;
}

mw_status mw_prompt_read(const mw_work *work, const mw_request *request, size_t room,
                         mw_prompt *prompt) {
    const char *text = request->text;
    size_t start = far_start(work, text, request->text_length);
    if (start) {
        text += start;
        prompt->notes |= MW_NOTE_TRUNCATED;
    }
    MW_TRY(mw_prompt_split(work, request->ids, request->id_count, text,
                           request->text_length - start, prompt));
    return mw_prompt_fit(work, prompt, room);
}

/* The longest token each time, for a text that the tokenizer would change. */
static mw_status spell_plainly(const mw_work *work, mw_text text, mw_prompt *prompt) {
    for (size_t at = 0, length; at < text.length; at += length) {
        mw_token id = MW_NO_TOKEN;
        for (length = MW_MIN(text.length - at, work->vocab->longest); length > 0; length--) {
            id = mw_vocab_find(work->vocab, text.bytes + at, length);
            if (id != MW_NO_TOKEN && mw_spelled_length(work->vocab, id))
                break;
        }
        if (!length)
            return mw_fail(work->error, MW_ERROR_DEAD_END,
                           "the rule asks for the byte 0x%02X, which the vocabulary cannot spell",
                           (unsigned char)text.bytes[at]);
        MW_ALLOCATED(MW_PUSH(&prompt->ids, id), work->error);
    }
    prompt->trunk = prompt->ids.count;
    return MW_OK;
}

mw_status mw_prompt_continue(const mw_work *work, const mw_tokens *path, mw_text text,
                             mw_prompt *prompt) {
    MW_ALLOCATED(MW_APPEND(&prompt->ids, path->at, path->count) && MW_RESERVE(&prompt->tail, 1),
                 work->error);
    prompt->trunk = path->count;
    if (text.length)
        MW_TRY(add_text(work, text.bytes, text.length, false, prompt));
    size_t spelled = 0;
    for (size_t i = path->count; i < prompt->ids.count; i++)
        spelled += mw_spelled_length(work->vocab, prompt->ids.at[i]);
    if (!prompt->notes && spelled == text.length)
        return MW_OK;
    prompt->ids.count = path->count;
    prompt->tail.count = 0;
    return spell_plainly(work, text, prompt);
}

bool mw_prompt_spell_end(const mw_vocab *vocab, const mw_prompt *prompt, size_t tokens,
                         mw_bytes *end) {
    size_t first = prompt->trunk;
    while (first > 0 && prompt->trunk - first < tokens &&
           mw_spelled_length(vocab, prompt->ids.at[first - 1]))
        first--;
    return MW_RESERVE(end, 1) &&
           mw_append_spelling(vocab, prompt->ids.at + first, prompt->trunk - first, end) &&
           MW_APPEND(end, prompt->tail.at, prompt->tail.count);
}
