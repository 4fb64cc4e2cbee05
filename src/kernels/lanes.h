/* Between vectors and single values, for any instruction set. */
#ifndef MW_LANES_H
#define MW_LANES_H

INLINE vi splat_at(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return splat_word(word);
}

INLINE uint32_t lane_of(vi words, size_t lane) {
    uint32_t all[LANES];
    *(vi *)all = words;
    return all[lane];
}

INLINE float float_of(vf values, size_t lane) {
    float all[LANES];
    *(vf *)all = values;
    return all[lane];
}

INLINE int8_t byte_of(vi words, size_t lane, size_t index) {
    return (int8_t)(lane_of(words, lane) >> 8 * (index % QUAD));
}

#endif
