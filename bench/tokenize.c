/* Usage: bench_tokenize MODEL FILE...
 * Prints the seconds that it takes to tokenize the files, each of at most 1 MiB. */
#include <midword/midword.h>
#include <stdio.h>

#include "base/base.h"

int main(int count, char **words) {
    static char text[1 << 20];
    mw_model *model;
    mw_error error = {MW_ERROR_ARGUMENT, "it needs a model and files that can be read"};
    mw_status status = count > 2 ? mw_model_open(words[1], NULL, &model, &error) : error.status;
    double seconds = 0;
    for (int i = 2; status == MW_OK && i < count; i++) {
        FILE *file = fopen(words[i], "rb");
        size_t length = file ? fread(text, 1, sizeof text, file) : 0, tokens;
        mw_token *ids = NULL;
        double start = mw_now();
        status = file && !fclose(file) ? mw_tokenize(mw_model_vocab(model), text, length,
                                                     MW_CONTINUING, &ids, &tokens, &error)
                                       : MW_ERROR_IO;
        seconds += mw_now() - start;
        mw_free(ids);
    }
    if (status == MW_OK)
        printf("%f\n", seconds);
    else
        fprintf(stderr, "%s\n", error.message);
    return status != MW_OK;
}
