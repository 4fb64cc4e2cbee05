// What the chat library asks of the rest of llama.cpp's common library, which is not built.
#include <cstdarg>
#include <cstring>

#include <chat-tts-norm.h>
#include <log.h>
#include <sampling.h>

// NOLINTBEGIN(cert-dcl50-cpp,performance-unnecessary-value-param): the signatures are llama.cpp's

// ---- A log that says nothing, and starts no thread ----

int common_log_get_verbosity_thold() {
    return -1;
}

common_log *common_log_main() {
    return nullptr;
}

void common_log_add(common_log *, ggml_log_level, const char *, ...) {}

// ---- Only for speech, or for a caller that hands it a model, which we never do ----

namespace {
[[noreturn]] void refuse() {
    throw std::logic_error("this part of llama.cpp's chat library is not built");
}
} // namespace

std::vector<llama_token> common_tokenize(const llama_vocab *, const std::string &, bool, bool) {
    refuse();
}

std::string common_token_to_piece(const llama_vocab *, llama_token, bool) {
    refuse();
}

void common_sampling_add_grammar_triggers(common_params_sampling &, const llama_vocab *,
                                          std::vector<common_grammar_trigger>) {
    refuse();
}

void common_sampling_add_preserved_tokens(common_params_sampling &, const llama_vocab *,
                                          const std::vector<std::string> &) {
    refuse();
}

void common_chat_tts_norm_add_builtins(jinja::context &, std::shared_ptr<const common_tts_dicts>,
                                       common_tts_g2p) {
    refuse();
}

// ---- Strings ----

std::string string_format(const char *format, ...) {
    char line[512];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    return line;
}

std::string string_join(const std::vector<std::string> &parts, const std::string &separator) {
    std::string joined;
    for (size_t i = 0; i < parts.size(); i++)
        joined.append(i ? separator : "").append(parts[i]);
    return joined;
}

std::vector<std::string> string_split(const std::string &text, const std::string &separator) {
    std::vector<std::string> parts;
    for (size_t at = 0; at <= text.size(); at += parts.back().size() + separator.size())
        parts.push_back(text.substr(at, text.find(separator, at) - at));
    return parts;
}

void string_replace_all(std::string &text, const std::string &old, const std::string &with) {
    if (!old.empty())
        text = string_join(string_split(text, old), with);
}

std::string string_repeat(const std::string &text, size_t count) {
    return string_join(std::vector<std::string>(count, text), "");
}

std::string regex_escape(const std::string &text) {
    std::string escaped;
    for (char byte : text) {
        if (byte && strchr("\\^$.|?*+()[]{}", byte))
            escaped += '\\';
        escaped += byte;
    }
    return escaped;
}

// NOLINTEND(cert-dcl50-cpp,performance-unnecessary-value-param)
