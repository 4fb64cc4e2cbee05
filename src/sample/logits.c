#include "sample/logits.h"

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without branches, so that the compiler can vectorize it. Scaling by 2^112 moves the exponent to
 * float's bias, for subnormals too. */
static float from_f16(uint16_t half) {
    uint32_t magnitude = (uint32_t)(half & 0x7FFF) << 13, bits;
    float scaled = from_bits(magnitude) * 0x1p112F;
    memcpy(&bits, &scaled, sizeof bits);
    bits |= magnitude >= 0x0F800000 ? 0x7F800000 : 0;
    return from_bits(bits | (uint32_t)(half & 0x8000) << 16);
}

static float from_bf16(uint16_t half) {
    return from_bits((uint32_t)half << 16);
}

mw_status mw_check_row(mw_row row, mw_error *error) {
    if (!row.data || (unsigned)row.type > MW_BF16)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a row needs data of type f32, f64, f16 or bf16");
    return MW_OK;
}

double mw_row_value(mw_row row, size_t index) {
    ptrdiff_t at = (ptrdiff_t)index * (row.stride ? row.stride : 1);
    switch (row.type) {
    case MW_F32:
        return ((const float *)row.data)[at];
    case MW_F64:
        return ((const double *)row.data)[at];
    case MW_F16:
        return from_f16(((const uint16_t *)row.data)[at]);
    default:
        return from_bf16(((const uint16_t *)row.data)[at]);
    }
}

void mw_logits_fill(mw_logits logits, mw_row row) {
    bool packed = row.stride == 0 || row.stride == 1;
    const uint16_t *halves = row.data;
    float *floats = logits.data;
    if (packed && row.type == mw_as_row(logits).type)
        memmove(logits.data, row.data,
                logits.count * (logits.wide ? sizeof(double) : sizeof(float)));
    else if (packed && !logits.wide && row.type == MW_F16)
        for (size_t i = 0; i < logits.count; i++)
            floats[i] = from_f16(halves[i]);
    else if (packed && !logits.wide && row.type == MW_BF16)
        for (size_t i = 0; i < logits.count; i++)
            floats[i] = from_bf16(halves[i]);
    else
        for (size_t i = 0; i < logits.count; i++)
            mw_set_logit(logits, i, mw_row_value(row, i));
}

double mw_logits_max(const mw_row_loops *loops, mw_logits logits) {
    double top = -INFINITY;
    size_t at = 0;
    while (!logits.wide && logits.count - at >= MW_BLOCK) {
        float maxima[MW_BLOCK];
        size_t blocks = MW_MIN((logits.count - at) / MW_BLOCK, MW_BLOCK);
        loops->maxima((float *)logits.data + at, blocks, maxima);
        for (size_t i = 0; i < blocks; i++)
            top = MW_MAX(top, maxima[i]);
        at += blocks * MW_BLOCK;
    }
    for (; at < logits.count; at++)
        top = MW_MAX(top, mw_logit(logits, at));
    return top;
}

void mw_logits_share_infinity(mw_logits logits) {
    for (size_t i = 0; i < logits.count; i++)
        mw_set_logit(logits, i, mw_logit(logits, i) == INFINITY ? 0 : -INFINITY);
}

double mw_logits_log_total(const mw_row_loops *loops, mw_logits logits, double top) {
    if (logits.wide)
        return mw_log_sum(loops, logits.data, logits.count, top, 1);
    const float *floats = logits.data;
    double values[512], sum = 0;
    for (size_t at = 0; at < logits.count; at += MW_COUNT(values)) {
        size_t count = MW_MIN(logits.count - at, MW_COUNT(values));
        for (size_t i = 0; i < count; i++)
            values[i] = floats[at + i];
        sum += mw_weigh_doubles(loops, values, count, top, 1, values);
    }
    return top + log(sum);
}

double mw_logits_mass(const mw_row_loops *loops, mw_logits logits) {
    double top = mw_logits_max(loops, logits);
    return isinf(top) ? top : mw_logits_log_total(loops, logits, top);
}

mw_status mw_no_usable_logit(mw_error *error) {
    return mw_fail(error, MW_ERROR_DEAD_END,
                   "the row has no usable logit: every one is NaN, -inf or banned");
}
