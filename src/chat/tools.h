/* The tools of a chat, and which of them the answer may call. */
#ifndef MW_TOOLS_H
#define MW_TOOLS_H

#include <jansson.h>

#include "rows/work.h"

typedef struct {
    const char *name; /* in the request's JSON */
    char *schema;     /* of its arguments */
    bool is_allowed;
} mw_tool;

typedef struct {
    MW_ARRAY(mw_tool) all;
    enum {
        MW_NO_CALL,
        MW_MAY_CALL,
        MW_MUST_CALL
    } choice;
    size_t allowed;
    const json_t *takes_several; /* true, false, or NULL for what the template does */
} mw_tools;

/* Reads `tools`, `tool_choice` and `parallel_tool_calls` as OpenAI has them, and borrows from them.
 * The caller releases the tools either way. */
mw_status mw_tools_read(mw_tools *tools, const json_t *fields, mw_error *error);
/* Refuses a schema that could not be enforced. `by_parts` says that a call's keys and values are
 * written one by one. */
mw_status mw_tools_check(const mw_tools *tools, const mw_engine_traits *engine, bool by_parts,
                         mw_error *error);
const mw_tool *mw_tool_named(const mw_tools *tools, mw_text name);
void mw_tools_release(mw_tools *tools);

#endif
