#include "text/markers.h"

static const char *const FAMILIES[][MW_FIM_MARKERS] = {
    {"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>", "<|file_sep|>"},
    {"<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<repo_name>", "<file_sep>"},
    {"<fim-prefix>", "<fim-suffix>", "<fim-middle>"},
    {"<|code_prefix|>", "<|code_suffix|>", "<|code_middle|>"},
    {"<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"},
    {"▁<PRE>", "▁<SUF>", "▁<MID>"},
    {"<PRE> ", " <SUF>", " <MID>"}, /* as clients write Code Llama's */
    {"<PRE>", "<SUF>", "<MID>"},
    {"[PREFIX]", "[SUFFIX]"}, /* Codestral's come suffix first, and need no third */
};

const char *const *mw_fim_names(size_t family) {
    return family < MW_COUNT(FAMILIES) ? FAMILIES[family] : NULL;
}
