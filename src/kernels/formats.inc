/* The one table of weight formats. formats.h says what the columns mean. To add a format, write its
 * row here, and its function in unpacking.h. */

/* clang-format off */
/*     name    function       GGUF  weights  words     halves    inputs           bits bias part cost */
FORMAT(Q8_0,   unpack_q8_0,   8,    32,      {2, 8},   {0, 1},   MW_FOR_BYTES,    8,   0,   32,  1.0)
FORMAT(IQ4_NL, unpack_iq4_nl, 20,   32,      {2, 4},   {0, 1},   MW_FOR_BYTES,    8,   0,   32,  1.1)
FORMAT(IQ4_XS, unpack_iq4_xs, 23,   256,     {4, 33},  {0, 2},   MW_FOR_BYTES,    8,   0,   32,  1.2)
FORMAT(Q4_0,   unpack_q4_0,   2,    32,      {2, 4},   {0, 1},   MW_FOR_BIAS,     4,   8,   32,  0.7)
FORMAT(Q5_0,   unpack_q5_0,   6,    32,      {2, 5},   {0, 1},   MW_FOR_BIAS,     5,   16,  32,  0.9, .has_row_of_bits = true)
FORMAT(Q4_1,   unpack_q4_1,   3,    32,      {4, 4},   {0, 2},   MW_FOR_OFFSET,   4,   0,   32,  0.7)
FORMAT(Q5_1,   unpack_q5_1,   7,    32,      {4, 5},   {0, 2},   MW_FOR_OFFSET,   5,   0,   32,  0.9, .has_row_of_bits = true)
FORMAT(Q4_K,   unpack_q4_k,   12,   256,     {4, 35},  {0, 2},   MW_FOR_K_QUANTS, 4,   0,   32,  0.7)
FORMAT(Q5_K,   unpack_q5_k,   13,   256,     {4, 43},  {0, 2},   MW_FOR_K_QUANTS, 5,   0,   32,  1.0)
FORMAT(Q6_K,   unpack_q6_k,   14,   256,     {0, 52},  {208, 1}, MW_FOR_K_QUANTS, 6,   32,  16,  1.1)
FORMAT(SINGLE, unpack_f32,    0,    32,      {0, 32},  {0, 0},   MW_FOR_FLOATS,   32,  0,   32,  1.5)
FORMAT(HALF,   unpack_f16,    1,    32,      {0, 0},   {0, 32},  MW_FOR_FLOATS,   16,  0,   32,  1.5)
FORMAT(BFLOAT, unpack_bf16,   30,   32,      {0, 0},   {0, 32},  MW_FOR_FLOATS,   16,  0,   32,  1.5)
/* clang-format on */
