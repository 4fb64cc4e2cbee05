#include "conversation.h"

#include <unistd.h>

bool conversation_begin(cli *c) {
    bool has_prompt = json_array_size(c->arguments) || cli_text(c, "file") ||
                      cli_text(c, "batch") || api_get(c->fields, "prompt_ids");
    if (c->command->question != MW_COMPLETE || !cli_is_on(c, "chat") || has_prompt ||
        !isatty(STDIN_FILENO))
        return false;
    api_set(c->fields, "messages", json_array());
    if (!api_get(c->fields, "max_tokens"))
        api_set_count(c->fields, "max_tokens", INT32_MAX);
    fputs("midword: type a message, or Ctrl-D to end\n", stderr);
    return true;
}

void conversation_ask(void) {
    fputs("> ", stderr);
}

void conversation_add_line(cli *c, mw_text line) {
    json_t *message = json_pack("{ss}", "role", "user");
    api_set(message, "content", api_string(line.bytes, line.length));
    json_array_append_new(api_get(c->fields, "messages"), message);
}

/* Of several samples, the first goes on. */
void conversation_add_reply(cli *c, const mw_reply *reply) {
    json_t *messages = api_get(c->fields, "messages");
    if (!reply) {
        json_array_remove(messages, json_array_size(messages) - 1);
        return;
    }
    mw_bytes prefill = reply->chat->prompt.prefill, content = {0};
    if (MW_APPEND(&content, prefill.at, prefill.count) &&
        MW_APPEND(&content, reply->sorter.content.at, reply->sorter.content.count))
        json_array_append_new(messages, api_reply_message(reply, mw_text_of(content), 0));
    free(content.at);
}
