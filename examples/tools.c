/* Usage: tools [MODEL]
 * Has an instruct model call a tool, and prints the call. */
#include <midword/midword.h>
#include <stdio.h>

static const char *const CHAT =
    "{\"messages\": [{\"role\": \"user\", \"content\": \"Is it warm in Oslo?\"}],"
    " \"tool_choice\": \"required\", \"parallel_tool_calls\": false,"
    " \"tools\": [{\"type\": \"function\", \"function\": {\"name\": \"weather\", \"parameters\":"
    "  {\"properties\": {\"city\": {\"enum\": [\"Oslo\", \"Lima\"]}}, \"required\": [\"city\"],"
    "   \"additionalProperties\": false}}}]}";

int main(int count, char **words) {
    mw_model *model;
    mw_chat_reply *reply = NULL;
    mw_error error;
    bool failed = mw_model_open(count > 1 ? words[1] : NULL, NULL, &model, &error) ||
                  mw_model_chat_reply(model, CHAT, NULL, &reply, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; reply && i < reply->call_count; i++)
        printf("%s %s\n", reply->calls[i].name, reply->calls[i].arguments);
    mw_free(reply);
    mw_model_free(model);
    return failed;
}
