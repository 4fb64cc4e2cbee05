/* A conversation as tokens, in which only the template can write control tokens. */
#include "model/model.h"

#include "text/encode.h"
#include "text/utf8.h"

/* Never part of UTF-8. Put between a message's bytes, it keeps them from spelling a control token's
 * name, while a template can still trim the whitespace around them. */
#define SEPARATOR '\xFF'

enum {
    MAX_MESSAGES = 4096
};

typedef struct {
    const mw_model *model;
    mw_bytes contents, rendered, text;
    struct llama_chat_message *messages;
    mw_tokens ids;
    mw_error *error;
} chatting;

const char *mw_model_chat_template(const mw_model *model) {
    return llama_model_chat_template(model->gguf.model, NULL);
}

static mw_status check_messages(const mw_message *messages, size_t count, size_t *bytes,
                                mw_error *error) {
    if (count < 1 || count > MAX_MESSAGES)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a chat needs 1 to %d messages, got %zu",
                       MAX_MESSAGES, count);
    for (size_t i = 0; i < count; i++) {
        const char *role = messages[i].role, *content = messages[i].content;
        if (!role || !*role || strlen(role) > 32 ||
            role[strspn(role, "abcdefghijklmnopqrstuvwxyz_")])
            return mw_fail(error, MW_ERROR_ARGUMENT,
                           "message %zu needs a role such as system, user or assistant", i);
        if (!content || mw_utf8_valid(content, strlen(content)) != strlen(content))
            return mw_fail(error, MW_ERROR_ARGUMENT, "message %zu must be UTF-8 text", i);
        *bytes += strlen(content);
    }
    return mw_check_text("", *bytes, "the chat", error);
}

static mw_status protect_messages(chatting *c, const mw_message *messages, size_t count) {
    size_t bytes = 0;
    MW_TRY(check_messages(messages, count, &bytes, c->error));
    c->messages = calloc(count, sizeof *c->messages);
    MW_ALLOCATED(c->messages && MW_RESERVE(&c->contents, 2 * bytes + count), c->error);
    char *next = c->contents.at;
    for (size_t i = 0; i < count; i++) {
        c->messages[i] = (struct llama_chat_message){messages[i].role, next};
        for (const unsigned char *at = (const unsigned char *)messages[i].content; *at; at++) {
            *next++ = (char)*at;
            if (at[0] > ' ' && at[1] > ' ')
                *next++ = SEPARATOR;
        }
        *next++ = '\0';
    }
    return MW_OK;
}

static mw_status render(chatting *c, size_t count) {
    const char *chat_template = mw_model_chat_template(c->model);
    if (!chat_template)
        return mw_fail(c->error, MW_ERROR_UNSUPPORTED,
                       "this model has no chat template; use an instruct model, or a plain prompt");
    int32_t length = mw_guarded_chat(chat_template, c->messages, count, NULL, 0);
    if (length < 0)
        return mw_fail(c->error, MW_ERROR_UNSUPPORTED,
                       "llama.cpp does not know this model's chat template; write the prompt out, "
                       "and turn on parse_special");
    MW_ALLOCATED(MW_RESERVE(&c->rendered, (size_t)length + 1), c->error);
    MW_ALLOCATED(mw_guarded_chat(chat_template, c->messages, count, c->rendered.at, length) ==
                     length,
                 c->error);
    c->rendered.count = (size_t)length;
    c->rendered.at[length] = '\0';
    return MW_OK;
}

/* The control token with the longest name that the text starts with. */
static mw_token control_at(const mw_vocab *vocab, const char *text, size_t *length) {
    mw_token found = MW_NO_TOKEN;
    *length = 1;
    if ((unsigned char)text[0] <= ' ' || (unsigned char)text[1] <= ' ' || text[0] == SEPARATOR ||
        text[1] == SEPARATOR)
        return found;
    for (size_t i = 0; i < vocab->size && !mw_spelled_length(vocab, vocab->sorted[i]); i++) {
        mw_piece name = vocab->pieces[vocab->sorted[i]];
        if (name.length > *length && !strncmp(text, name.bytes, name.length)) {
            found = vocab->sorted[i];
            *length = name.length;
        }
    }
    return found;
}

static mw_status flush_text(chatting *c) {
    size_t length = c->text.count;
    c->text.count = 0;
    return mw_encode(c->model->gguf.vocab, c->text.at, length, 0, &c->ids, c->error);
}

static mw_status tokenize(chatting *c) {
    const mw_vocab *vocab = c->model->gguf.vocab;
    mw_token bos = mw_vocab_bos(vocab);
    size_t length;
    if (mw_vocab_adds_bos(vocab) && control_at(vocab, c->rendered.at, &length) != bos)
        MW_ALLOCATED(MW_PUSH(&c->ids, bos), c->error);
    for (const char *at = c->rendered.at; *at; at += length) {
        mw_token control = control_at(vocab, at, &length);
        if (control != MW_NO_TOKEN) {
            MW_TRY(flush_text(c));
            MW_ALLOCATED(MW_PUSH(&c->ids, control), c->error);
        } else if (*at != SEPARATOR) {
            MW_ALLOCATED(MW_PUSH(&c->text, *at), c->error);
        }
    }
    return flush_text(c);
}

static mw_status build(chatting *c, const mw_message *messages, size_t count) {
    MW_TRY(protect_messages(c, messages, count));
    MW_TRY(render(c, count));
    return tokenize(c);
}

mw_status mw_model_chat(const mw_model *model, const mw_message *messages, size_t count,
                        mw_token **ids, size_t *id_count, mw_error *error) {
    chatting c = {.model = model, .error = error};
    mw_status status = build(&c, messages, count);
    free(c.contents.at);
    free(c.rendered.at);
    free(c.text.at);
    free(c.messages);
    return mw_hand_over(status, &c.ids, ids, id_count);
}
