/* For a set whose dot_bytes sums in 32 bits, small weights are like any others. */

INLINE vi dot_small(vi sums, vi weights, vi inputs) {
    return dot_bytes(sums, weights, inputs);
}

INLINE vi add_small(vi sums, vi small) {
    return sums + small;
}

INLINE vi scale_at(vi bytes, size_t index) {
    return ((bytes >> (uint32_t)(8 * index) & 0xFFU) ^ 0x80U) - 0x80U;
}

INLINE vi add_scaled(vi sums, vi small, vi scales) {
    return sums + small * scales;
}
