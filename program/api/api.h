/* Requests and answers as JSON, for the command and the server alike. */
#ifndef MW_API_H
#define MW_API_H

#include "json.h"
#include "model/extras.h"
#include "session/planning.h"
#include "settings/settings.h"

enum {
    API_MAX_SAMPLES = 1 << 20
};

/* One prompt with its settings. Its samples share a seed and differ in number. */
typedef struct {
    mw_question question;
    mw_settings *settings;
    mw_tokens ids, path;
    mw_bytes text, continuation;
    mw_chat *chat;   /* NULL unless the prompt is one */
    mw_bytes suffix; /* this and the snippets only for a question that takes them itself */
    MW_ARRAY(mw_snippet) snippets;
    json_t *extra;       /* holds the snippets' text */
    mw_project *project; /* borrowed; only a question that takes one is given it */
    mw_bytes filename, language;
    api_texts names;
    size_t samples;
    bool has_negative_seed;
    json_t *notes; /* for each of its answers; NULL until there is one */
    mw_plan *plan; /* once it has been set up */
} api_call;

/* ---- settings.c ---- */

/* Without a vocabulary, tokens that are named by their text go unchecked. */
mw_status api_read_settings(const json_t *fields, const mw_vocab *vocab, mw_settings *settings,
                            mw_error *error);
/* Our own default: greedy, unless the fields show a wish to sample. */
bool api_implies_sampling(const json_t *fields);

/* ---- notes.c ---- */

/* The text of each of a result's notes; NULL past the last. */
const char *api_note(unsigned notes, size_t index);
__attribute__((format(printf, 2, 3))) void api_add_note(json_t **notes, const char *format, ...);
/* Names each field that is neither a setting nor in one of the `known` lists, which NULL ends. */
void api_note_unknown(json_t **notes, json_t *fields, const char *const *known);
/* How many letters must be added, dropped or changed to make one the other. */
size_t api_edit_distance(const char *name, mw_text known);
/* The result's notes and the call's, as an array. */
json_t *api_notes(const api_call *call, const mw_result *result);

/* ---- prompt.c ---- */

/* The fields that make a prompt. */
extern const char API_PROMPT_FIELDS[];
mw_status api_read_prompt(const mw_model *model, const json_t *fields, api_call *call,
                          mw_error *error);

/* ---- questions.c ---- */

typedef struct {
    const char *fields; /* that it reads besides the prompt's and the settings */
    mw_status (*read)(const json_t *fields, api_call *call, mw_error *error); /* may be NULL */
    void (*answer)(json_t *answer, const mw_vocab *vocab, const api_call *call,
                   const mw_result *result);
} api_question;

const api_question *api_question_of(mw_question question);
/* What a choice adds to the text, or a control token's name. */
mw_text api_choice_text(const mw_vocab *vocab, mw_choice choice);
/* False for a token that a stop string took whole, which lists of log-probabilities leave out. */
bool api_is_shown(const mw_result *result, const mw_step *step);
/* Which of the result's probabilities comes after the `last`, by size. SIZE_MAX stands both for
 * before the first, and for past the last that is over 0. */
size_t api_next_likeliest(const mw_result *result, size_t last);
/* Whether an MW_INLINE call asks for several. */
bool api_wants_alternatives(const api_call *call);
/* As the request wrote it. */
json_t *api_seed(const api_call *call, const mw_result *result);
const char *api_finish_reason(const mw_result *result);
const char *api_finish_cause(mw_finish finish);
/* Sets `search`, `cost` and any `notes`. */
void api_add_search(json_t *answer, const api_call *call, const mw_result *result);
json_t *api_answer(const mw_vocab *vocab, const api_call *call, const mw_result *result);

/* ---- chat.c ---- */

/* One of a reply's calls as OpenAI has it. Its id comes from `salt`. */
json_t *api_tool_call(const mw_reply *reply, size_t index, uint64_t salt);
const char *api_reply_reason(const mw_reply *reply);
/* The assistant's message, as a later request may hold it. */
json_t *api_reply_message(const mw_reply *reply, mw_text content, uint64_t salt);
/* As api_answer. */
json_t *api_reply_answer(const mw_vocab *vocab, const api_call *call, const mw_reply *reply);

/* ---- call.c ---- */

/* The caller releases the call either way. `project` may be NULL. */
mw_status api_read_call(const mw_model *model, mw_project *project, mw_question question,
                        const json_t *fields, api_call *call, mw_error *error);
/* For our own routes and batches, where a field that we do not know is a mistake. */
void api_check_names(api_call *call, json_t *fields);
void api_call_release(api_call *call);
mw_request api_request(const api_call *call, size_t sample);
/* Does the call's slow set-up, once for all its samples. Any thread may, beside a running session.
 */
mw_status api_plan(mw_model *model, api_call *call, mw_asker asker, mw_error *error);
/* After that, for a chat whose samples are to be mw_replies. */
mw_status api_prepare_replies(mw_model *model, api_call *call, json_t *fields, mw_error *error);

#endif
