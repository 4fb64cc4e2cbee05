/* XGrammar would print these. Its warnings are about its converters, which we do not use. */
#include <stdexcept>
#include <string>

namespace xgrammar {
[[noreturn]] void LogFatalImpl(const std::string &, int, const std::string &message) {
    throw std::runtime_error(message);
}
void LogMessageImpl(const std::string &, int, int, const std::string &) {}
} // namespace xgrammar
