/* Runs a fuzz target once on each file named. */
#include "support.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        static uint8_t data[1 << 16];
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(file);
        LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, file));
        fclose(file);
    }
    return count < 2;
}
