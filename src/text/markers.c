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

void mw_find_fim_markers(const mw_vocab *vocab, mw_token *ids) {
    for (size_t family = 0; family < MW_COUNT(FAMILIES); family++) {
        for (size_t i = 0; i < MW_FIM_MARKERS; i++) {
            const char *name = FAMILIES[family][i];
            ids[i] = name ? mw_vocab_find(vocab, name, strlen(name)) : MW_NO_TOKEN;
        }
        if (ids[MW_FIM_PREFIX] >= 0 && ids[MW_FIM_SUFFIX] >= 0 &&
            (ids[MW_FIM_MIDDLE] >= 0 || !FAMILIES[family][MW_FIM_MIDDLE]))
            return;
    }
    for (size_t i = 0; i < MW_FIM_MARKERS; i++)
        ids[i] = MW_NO_TOKEN;
}
