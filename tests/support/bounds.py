"""Every numerical bound of the Python tests, with its reason.

CPUs add in different orders, so a bound lies well above what rounding gives, and far below what
the fault that it guards against gives.
"""

# Double precision on both sides differs by 1e-15.
DOUBLE = 1e-9

# The tiny model at f32, against its truth: probabilities differ by under 1e-7, and logits by up to
# 1e-5. A token lost from the path moves them by about 0.1 and 3.
PROBABILITY = 1e-4
LOGPROB = 1e-3

# Real models have many more layers to round in, and scaled positions have larger angles.
REAL_PROBABILITY = 1e-3
REAL_LOGPROB = 1e-2

# A default search may leave a share of 0.001 unexplored, on each side of a comparison. That is a
# guarantee, not noise, so it needs no room.
TWO_SEARCHES = 2e-3 + PROBABILITY

# ggml reads GELU (GPT-2, Gemma) from a table in half precision. An input that rounds the other way
# takes the next entry, so what would be 1e-5 in a logit of a tiny model becomes 0.001 or 0.002,
# depending on the CPU. A token lost from the path moves logits by about 2.
GELU_LOGIT = 0.05

# Quantized weights of the tiny model, as the distance between next-byte distributions. The files
# have the same bytes on every CPU, so these need less room: they are 0.0003 for f16, 0.011 for q8_0
# and 0.020 for q4_0. The answer to another prompt is 0.7 away.
QUANTIZED = {"f32": TWO_SEARCHES, "f16": 0.01, "q8_0": 0.05, "q4_0": 0.1, "q4_k_m": 0.1}

# PyTorch in bfloat16 keeps 8 bits of each sum, about as many as q8_0.
BF16 = 0.1

# Tiny models on our kernels, as the mean error in a likely token's log-probability. It is 0.0001
# for f16, 0.02 for q8_0 and 0.16 for q4_0, on every CPU. Another path's row is 0.4 to 0.7 away.
WIDE_HEADS = {"f16": 0.002, "q8_0": 0.08, "q4_0": 0.3, "q4_k_m": 0.3}

# The same measure, between our kernels and ggml's on one file whose weights are floats. It is
# 0.0002 at most, since both keep attention's cache in half precision.
HALF_ATTENTION = 0.01

# On 3 kB of a real model's text that moves the score by about 0.1%. Q4_0 moves it by 7%.
TEXT_SCORE = 0.02
