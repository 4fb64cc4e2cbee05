/* All that is written once, for the instruction set that includes it: see vectors.h. */
#include "kernels/attention.h"
#include "kernels/products.h"
#include "kernels/recurrence.h"

#define KERNELS_NAMED(name)                                                                        \
    { name, TILE_ROWS, pack, unpack_row, multiply, attend, convolve, apply_delta_rule }
