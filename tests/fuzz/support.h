#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include "model/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* A folder that is removed at exit. */
const char *scratch_folder(void);
/* Returns the file's path, which holds until the next call. */
const char *write_scratch(const char *name, const void *data, size_t size);
/* Writes config.json, tokenizer.json and tokenizer_config.json from a text's first three lines. */
void write_configs(const char *text, size_t size);
/* Weights of zero, in the shapes of the corpus's llama. */
void write_weights(void);
/* Imports the scratch folder; NULL if it is refused. */
const char *import_scratch(const char *precision);
/* A real tokenizer, chat template and FIM tokens, in front of an engine that makes up its rows. */
mw_model *fake_model(void);

#endif
