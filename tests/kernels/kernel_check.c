/* Runs every set of kernels that this CPU has on odd shapes, with threads of its own. Each result
 * must be near the one in double precision, and have the very bits that the portable set gives for
 * that token alone. Prints the sets, and a digest of all results, which is the same on every CPU.
 */
#include <stdio.h>

#include "checker.h"

int main(void) {
    checker c = {0};
    check_products(&c);
    check_attentions(&c);
    check_recurrent_layers(&c);
    for (size_t i = 0; mw_cpu_kernels_at(i); i++)
        printf("%s%s", i ? "," : "", mw_cpu_kernels_at(i)->name);
    printf(" %016llx\n", (unsigned long long)c.digest);
    free(c.owned.at);
    return 0;
}
