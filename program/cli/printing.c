#include "printing.h"

#include <unistd.h>

void print_prompt(const api_call *call) {
    if (!isatty(STDOUT_FILENO))
        return;
    set_style("2");
    print_text(call->text.at, call->text.count);
    set_style("0");
    set_style("1");
}

void print_reply(const mw_reply *reply, printed_reply *printed) {
    mw_bytes thought = reply->sorter.thought, content = reply->sorter.content;
    if (thought.count > printed->thought)
        print_aside(thought.at + printed->thought, thought.count - printed->thought);
    if (thought.count && !printed->content && (content.count || !reply->plan))
        print_aside("\n", 1);
    if (content.count > printed->content)
        print_text(content.at + printed->content, content.count - printed->content);
    *printed = (printed_reply){thought.count, content.count};
}

void print_notes(const api_call *call, const mw_result *result) {
    json_t *notes = api_notes(call, result);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        mw_error note; /* made one harmless line, since it may quote the input */
        mw_describe(&note, MW_OK, "%s", json_string_value(json_array_get(notes, i)));
        fprintf(stderr, "midword: %s\n", note.message);
    }
    json_decref(notes);
}

void print_cut(const api_call *call, const mw_reply *reply) {
    if (reply->result.finish != MW_FINISH_LENGTH)
        return;
    if ((double)reply->result.step_count >= call->settings->max_tokens)
        fprintf(stderr, "midword: the answer was cut at %.0f tokens; --max-tokens allows more\n",
                call->settings->max_tokens);
    else
        fputs("midword: the answer was cut, since the context is full; --ctx allows more\n",
              stderr);
}
