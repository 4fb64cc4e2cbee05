// What the parts of the shim share. C++ only.
#ifndef MW_CHAT_SHIM_H
#define MW_CHAT_SHIM_H

#include <chat.h>

#include "chat/template.h"

struct mw_template {
    common_chat_templates_ptr with_tokens;
    // The library would take the names of BOS and EOS for a part of a call's markup.
    common_chat_templates_ptr without_tokens;
    common_chat_params usual; // for any conversation
};

// The chat library is built to call this in place of parse_from_tokens.
namespace jinja {
program mw_parse_with_limits(const lexer_result &words);
}

namespace mw_shim {

// It is no std::exception, since the library would catch that and try the template again.
struct limit_passed {
    const char *cause;
};

// The library's request, with llama-server's defaults. Jinja has no number past 63 bits, so each
// is moved to `long_numbers`, and another stands in for it.
common_chat_templates_inputs inputs_of(const mw_template &chat, json_t *variables,
                                       std::vector<std::string> &long_numbers);
// Turns what is being thrown into a code and a message.
mw_status describe_failure(mw_error *error) noexcept;

} // namespace mw_shim

#endif
