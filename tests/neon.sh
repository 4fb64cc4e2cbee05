#!/bin/sh
# Runs the NEON kernels under qemu, and compares their draws with this CPU's.
set -eu
aarch64-linux-gnu-gcc -std=c11 -O2 -static -Wall -Wextra -Werror -ffp-contract=off -D_GNU_SOURCE \
    -Iinclude -Isrc src/base/*.c src/text/*.c src/grammar/*.c src/settings/*.c src/sample/*.c \
    src/rows/*.c src/rules/*.c src/search/*.c src/questions/*.c src/questions/*/*.c src/session/*.c \
    tests/core/table.c tests/core/kernel_digest.c -lm -o build/kernel_digest_neon
here=$(build/tests/kernel_digest) || [ $? = 77 ] # this CPU may have only the portable kernels
there=$(qemu-aarch64 build/kernel_digest_neon)
echo "$here; $there"
test "$there" = "neon ${here#* }"
