/* Fails unless this CPU's loops over rows give the portable ones' bits. It prints a
 * digest for comparing CPUs, and needs no cmocka, so that it is easy to cross-compile. */
#include <stdio.h>

#include "sample/sampler.h"
#include "table.h"

enum {
    SIZE = 64 * 70 + 13,
    SKIPPED = 77
};

static void fill(uint64_t seed, float *row, double *wide) {
    for (size_t i = 0; i < SIZE; i++) {
        uint64_t random = mw_mix(seed, i);
        row[i] = random % 97 == 0   ? NAN
                 : random % 89 == 0 ? -INFINITY
                                    : (float)(random >> 44) * 0x1p-20F * (float)(1 + seed % 7 * 20);
        wide[i] = row[i];
    }
}

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)bytes + i, sizeof word);
        hash = mw_mix(hash, word);
    }
    return hash;
}

static uint64_t digest(mw_row_loops loops) {
    static const char *const recipes[] = {
        "temperature=0",           "temperature=1",          "temperature=0.7 top_p=0.9",
        "temperature=2 min_p=0.1", "temperature=1 top_k=40", "temperature=1 typical_p=0.8"};
    static float row[SIZE], weights[MW_BLOCK];
    static double wide[SIZE];
    mw_sampler *sampler;
    if (mw_sampler_new(SIZE, &sampler, NULL) != MW_OK)
        abort();
    sampler->loops = loops;
    uint64_t hash = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        mw_settings *settings = settings_from(recipes[seed % MW_COUNT(recipes)]);
        mw_token token;
        fill(seed, row, wide);
        mw_settings_set_seed(settings, seed);
        if (mw_sampler_draw(sampler, settings, &(mw_draw){sizeof(mw_draw), .row = {row, MW_F32, 1}},
                            &token, NULL) != MW_OK)
            abort();
        double sums[] = {token, loops.weigh(row, 130, 0.5F, 1, weights),
                         loops.weigh_f64(wide, 64, 130, 3, wide)};
        hash = mix_bytes(mix_bytes(mix_bytes(hash, sums, sizeof sums), weights, sizeof weights),
                         wide, 64 * sizeof *wide);
        mw_settings_free(settings);
    }
    mw_sampler_free(sampler);
    return hash;
}

int main(void) {
    mw_row_loops best = mw_best_loops(), portable = mw_portable_loops();
    uint64_t found = digest(best);
    printf("%s %016llx\n", best.name, (unsigned long long)found);
    if (best.weigh == portable.weigh)
        return SKIPPED; /* this CPU has no other loops to compare */
    return found != digest(portable);
}
