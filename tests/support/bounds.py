"""Every numerical bound of the Python tests, with its reason.

CPUs add in different orders, so a bound lies at least ten times above what rounding gives, and at
least ten times below what the fault that it guards against gives.
"""

# Double precision on both sides differs by 1e-15.
DOUBLE = 1e-9

# The tiny model at f32, against its truth: probabilities differ by 2e-6 and their logarithms by
# 1e-5. A row of another path, or a spelling left out, moves them by 0.01 and 0.1 or more.
PROBABILITY = 1e-4
LOGPROB = 1e-3

# Real models at f32 round ten times as much, and so do positions that are scaled.
REAL_PROBABILITY = 1e-3
REAL_LOGPROB = 1e-2

# A default search may leave a share of 0.001 unexplored, on each side of a comparison. That is a
# guarantee, not noise, so it needs no room.
TWO_SEARCHES = 2e-3 + PROBABILITY

# ggml reads GELU (GPT-2, Gemma) from a table in half precision. An input that rounds the other way
# takes the next entry, so noise of 1e-7 becomes up to 0.002 in a logit of a tiny model, and 0.01 in
# GPT-2's. A key missing from attention, or a wrong position, moves logits by 1 or so.
GELU_LOGIT = 0.05

# Quantized weights of the tiny model, as the distance between next-byte distributions. The files
# have the same bytes on every CPU, so these errors hardly vary: 0.0003, 0.007 and 0.06. Weights in
# the wrong order give 0.7.
QUANTIZED = {"f32": TWO_SEARCHES, "f16": 0.01, "q8_0": 0.05, "q4_0": 0.25}

# PyTorch in bfloat16 keeps 8 bits of each sum, which moves that distance by about 0.01.
BF16 = 0.1
