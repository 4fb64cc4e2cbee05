/* The input's lines are config.json, tokenizer.json and tokenizer_config.json. What is imported
 * must not make llama.cpp end the process. */
#include "support.h"

#include "import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool has_weights;
    if (!has_weights)
        write_weights();
    has_weights = true;
    write_configs((const char *)data, size);
    const char *path = import_scratch("q8_0");
    mw_gguf_model model = {0};
    if (path && mw_gguf_open(path, &(mw_model_options){0}, &model, NULL) == MW_OK) {
        mw_token *ids;
        size_t count;
        mw_tokenize(model.vocab, "ab <|im_end|>\n", 14, MW_PARSE_SPECIAL, &ids, &count, NULL);
        mw_free(ids);
    }
    mw_gguf_close(&model);
    return 0;
}
