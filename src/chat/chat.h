/* A chat request: its prompt, and what all of its replies share. docs/development.md says how a
 * reply is written. */
#ifndef MW_CHAT_H
#define MW_CHAT_H

#include "chat/prompt.h"
#include "chat/tools.h"
#include "session/planning.h"

typedef struct {
    mw_chat_prompt prompt;

    /* The rest is set by mw_chat_prepare. */
    mw_session *session;
    const mw_settings *settings;
    mw_plan *plan; /* of the request as one completion */
    json_t *fields;
    mw_tools tools;
    mw_form *form;                       /* NULL if the reply is all content */
    bool has_calls, takes_several_calls; /* in that form */
    bool may_think;
    bool is_raw; /* the thought and its markup stay in the content */
} mw_chat;

/* Call once the prompt has been built and planned. The fields may have `tools`, `tool_choice`,
 * `parallel_tool_calls` and `reasoning_format`. It refuses all that a reply could not honour. The
 * settings and the plan must outlive the chat. */
mw_status mw_chat_prepare(mw_chat *chat, mw_session *session, json_t *fields,
                          const mw_settings *settings, mw_plan *plan, mw_error *error);
void mw_chat_release(mw_chat *chat);

#endif
