/* A model's chat template. The files in shim/ give this through llama.cpp's chat library, and a
 * build without that has guess.c. Any thread may use a template or a form. */
#ifndef MW_TEMPLATE_H
#define MW_TEMPLATE_H

#include <jansson.h>

#include "chat/form.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mw_template mw_template;

mw_status mw_template_new(const char *source, mw_text bos, mw_text eos, mw_template **made,
                          mw_error *error);
void mw_template_free(mw_template *chat);
bool mw_templates_are_guessed(void);
/* Whether a reply may start with a thought. */
bool mw_template_thinks(const mw_template *chat);

/* Takes a part of the text, which is `quoted` if it came from the caller's variables. */
typedef bool (*mw_render_sink)(void *user, const char *text, size_t length, bool quoted);

/* The variables hold `messages`, and any `tools`, as OpenAI has them. */
mw_status mw_template_render(const mw_template *chat, json_t *variables, mw_render_sink sink,
                             void *user, mw_error *error);

/* Where the prompt ends. */
typedef enum {
    MW_AT_REPLY,
    MW_IN_THOUGHT,
    MW_IN_CONTENT
} mw_reply_start;

mw_reply_start mw_template_start(const mw_template *chat, mw_text prefill);

typedef struct {
    json_t *variables; /* NULL for any conversation */
    bool has_calls;
    mw_reply_start start;
    mw_texts ends; /* the names of the model's end tokens, at which any markup stops */
} mw_form_request;

/* The form of the reply to that conversation. */
mw_status mw_form_new(const mw_template *chat, mw_form_request request, mw_form **made,
                      mw_error *error);
void mw_form_free(mw_form *form);

/* A run of free text. */
typedef struct {
    size_t begin, end;
    bool is_thought;
} mw_span;

#define MW_UNPARSED SIZE_MAX

/* Parses the start of a reply, which begins with the form's `start`. Fills in the spans that reach
 * `from`, and gives their number; or MW_UNPARSED if no reply starts so. It knows no tool's name. */
size_t mw_form_parse(const mw_form *form, mw_text text, size_t from, mw_span *spans, size_t room);

#ifdef __cplusplus
}
#endif
#endif
