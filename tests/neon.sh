#!/bin/sh
# Runs the NEON kernels under qemu, and compares their results with this CPU's.
set -eu

# compare NAME SOURCE...: the program prints its sets of kernels, and then a digest.
compare() {
    name=$1
    shift
    aarch64-linux-gnu-gcc -std=c11 -O2 -static -Wall -Wextra -Werror -ffp-contract=off -D_GNU_SOURCE \
        -Iinclude -Isrc "$@" -lm -pthread -o "build/${name}_neon"
    here=$("build/tests/$name") || [ $? = 77 ] # this CPU may have only the portable kernels
    there=$(qemu-aarch64 "build/${name}_neon")
    echo "$here; $there"
    test "${there%%[, ]*} ${there#* }" = "neon ${here#* }"
}

compare kernel_digest src/base/*.c src/text/*.c src/grammar/*.c src/schema/*.c src/settings/*.c src/sample/*.c \
    src/rows/*.c src/project/*.c src/recognizers/*.c src/search/*.c src/rules/*.c src/generate/*.c \
    src/questions/*.c src/questions/*/*.c src/session/*.c tests/core/table.c tests/core/kernel_digest.c
compare kernel_check -march=armv8.2-a+dotprod src/base/*.c src/kernels/*.c tests/kernels/kernel_check.c
