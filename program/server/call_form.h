/* How a model opens a tool call, as its own template shows on an example. */
#ifndef MW_CALL_FORM_H
#define MW_CALL_FORM_H

#include "api.h"

/* A call is `opening`, the tool's name, `middle`, and then the arguments as JSON. */
typedef struct {
    mw_bytes preface; /* that the template puts before any answer, such as an empty thought */
    mw_bytes opening, middle;
} call_form;

/* `variables` are the request's for the template, or NULL. The caller releases it either way. */
mw_status find_call_form(const mw_model *model, const json_t *variables, call_form *form,
                         mw_error *error);
/* The marker that starts the opening, such as <tool_call>; empty if it has none. */
mw_text call_marker(const call_form *form);
/* Appends all from the name to the arguments. */
bool append_call_name(const call_form *form, const char *name, mw_bytes *text);
void release_call_form(call_form *form);

#endif
