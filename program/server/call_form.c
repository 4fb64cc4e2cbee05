#include "call_form.h"

#include <ctype.h>

#define NAME "midword_tool"
#define KEY "midword_key"

enum {
    QUESTION,
    WITH_TEXT,
    WITH_CALL,
    EXAMPLES
};

static const char TOOLS[] =
    "[{\"type\": \"function\", \"function\": {\"name\": \"" NAME "\", \"description\": \"A tool\","
    "\"parameters\": {\"type\": \"object\", \"required\": [\"" KEY "\"], \"properties\":"
    "{\"" KEY "\": {\"type\": \"string\", \"description\": \"A key\"}}}}}]";

static json_t *example_answer(size_t example) {
    if (example == WITH_TEXT)
        return json_pack("{ssss}", "role", "assistant", "content", "Words");
    return json_pack("{sss[{sssss{sss{ss}}}]}", "role", "assistant", "tool_calls", "id",
                     "call00001", "type", "function", "function", "name", NAME, "arguments", KEY,
                     "value");
}

static mw_status render(const mw_model *model, const json_t *given, size_t example,
                        mw_chat_prompt *prompt, mw_error *error) {
    json_t *variables = given ? json_copy((json_t *)given) : json_object();
    json_t *messages = json_pack("[{ssss}]", "role", "user", "content", "Hello");
    if (example != QUESTION)
        json_array_append_new(messages, example_answer(example));
    api_set(variables, "messages", messages);
    api_set(variables, "tools", json_loads(TOOLS, 0, NULL));
    api_set(variables, "add_generation_prompt", json_boolean(example == QUESTION));
    mw_status status = mw_chat_lay_out(model, variables, (mw_text){0}, prompt, error);
    json_decref(variables);
    return status;
}

/* ---- Reading the example ---- */

static size_t common_start(mw_bytes a, mw_bytes b) {
    return mw_common_bytes(a.at, b.at, MW_MIN(a.count, b.count));
}

static size_t find(mw_bytes text, size_t from, const char *part) {
    const char *found = memmem(text.at + from, text.count - from, part, strlen(part));
    return found ? (size_t)(found - text.at) : text.count;
}

/* The call starts where the text would have, but not inside a marker. */
static size_t start_of_call(const mw_chat_prompt *examples, size_t turn) {
    mw_bytes call = examples[WITH_CALL].rendered;
    size_t start = common_start(call, examples[WITH_TEXT].rendered);
    while (start > turn && !strchr(">] \n", call.at[start - 1]))
        start--;
    return start;
}

static mw_status read_examples(const mw_chat_prompt *examples, call_form *form, mw_error *error) {
    mw_bytes call = examples[WITH_CALL].rendered, question = examples[QUESTION].rendered;
    size_t turn = common_start(call, question), start = start_of_call(examples, turn);
    size_t name = find(call, start, NAME), key = find(call, name, "\"" KEY "\""), brace = key;
    while (brace > name && isspace((unsigned char)call.at[brace - 1]))
        brace--;
    if (name == call.count)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "this model's chat template writes no calls");
    if (start < turn)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "this model's chat template writes a call outside the assistant's turn");
    if (key == call.count || call.at[--brace] != '{')
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "this model's chat template does not write a call's arguments as JSON");
    size_t middle = name + strlen(NAME);
    if (turn < question.count) /* the turn opens otherwise than for an answer: no preface */
        turn = start;
    MW_ALLOCATED(MW_APPEND(&form->preface, call.at + turn, start - turn) &&
                     MW_RESERVE(&form->opening, 1) && MW_RESERVE(&form->middle, 1) &&
                     MW_APPEND(&form->opening, call.at + start, name - start) &&
                     MW_APPEND(&form->middle, call.at + middle, brace - middle),
                 error);
    return MW_OK;
}

mw_status find_call_form(const mw_model *model, const json_t *variables, call_form *form,
                         mw_error *error) {
    mw_chat_prompt examples[EXAMPLES] = {0};
    mw_status status = MW_OK;
    for (size_t i = 0; i < EXAMPLES && status == MW_OK; i++)
        status = render(model, variables, i, &examples[i], error);
    if (status == MW_OK)
        status = read_examples(examples, form, error);
    for (size_t i = 0; i < EXAMPLES; i++)
        mw_chat_prompt_release(&examples[i]);
    return status;
}

/* ---- Using it ---- */

mw_text call_marker(const call_form *form) {
    mw_text text = {form->opening.at, form->opening.count};
    size_t start = 0;
    while (start < text.length && isspace((unsigned char)text.bytes[start]))
        start++;
    for (size_t at = start; at < text.length && strchr("<[", text.bytes[start]); at++)
        if (text.bytes[at] == '>' || text.bytes[at] == ']')
            return mw_part(text, start, at + 1);
    return (mw_text){0};
}

/* Some templates say the name again, as part of an id. */
bool append_call_name(const call_form *form, const char *name, mw_bytes *text) {
    for (size_t at = 0, end; at <= form->middle.count; at = end + strlen(NAME)) {
        end = find(form->middle, at, NAME);
        if (!MW_APPEND(text, name, strlen(name)) ||
            !MW_APPEND(text, form->middle.at + at, end - at))
            return false;
    }
    return true;
}

void release_call_form(call_form *form) {
    free(form->preface.at);
    free(form->opening.at);
    free(form->middle.at);
}
