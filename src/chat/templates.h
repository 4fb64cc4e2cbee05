/* A model's chat templates, each made ready when it is first used. */
#ifndef MW_TEMPLATES_H
#define MW_TEMPLATES_H

#include <pthread.h>

#include "base/base.h"
#include "chat/template.h"
#include "engine/xgrammar/compiler.h"

struct mw_gguf_model;
struct mw_llama_tokenizer;

typedef struct {
    mw_template *chat;
    mw_error failure; /* why it is NULL, once it has been tried */
    /* The model's, but that the control tokens of a reply's markup spell their names, so that rules
     * and the parser see them. NULL if there are none. */
    mw_vocab *vocab;
    struct mw_llama_tokenizer *tokenizer;
    mw_xgrammar *xgrammar;
    MW_ARRAY(mw_text) ends; /* the names of the model's end tokens */
} mw_ready_template;

typedef struct {
    const struct mw_gguf_model *model;
    pthread_mutex_t lock;
    mw_ready_template usual, for_tools;
} mw_templates;

/* NULL if memory is short. */
mw_templates *mw_templates_new(const struct mw_gguf_model *model);
void mw_templates_free(mw_templates *templates);
/* On any thread. */
mw_status mw_templates_get(mw_templates *templates, bool has_tools, const mw_ready_template **ready,
                           mw_error *error);
/* Says which template it was. */
mw_status mw_template_failed(const struct mw_gguf_model *model, mw_error cause, mw_error *error);

#endif
