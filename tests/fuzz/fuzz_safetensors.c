/* The input is a safetensors header, or if it does not start with a brace a whole file. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const precisions[] = {"q8_0", "f16", "f32"};
    fake_model(); /* for the configs that it leaves */
    mw_bytes file = {0};
    uint64_t length = size;
    if (size && data[0] == '{')
        REQUIRE(MW_APPEND(&file, &length, sizeof length));
    REQUIRE(MW_APPEND(&file, data, size));
    while (size && data[0] == '{' && file.count < size + 8192)
        REQUIRE(MW_PUSH(&file, 0x3C));
    write_scratch("model.safetensors", file.at, file.count);
    import_scratch(precisions[size % 3]);
    free(file.at);
    return 0;
}
