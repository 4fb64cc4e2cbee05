#!/bin/sh
# Runs the kernels of other CPUs, and compares their results with this one's: NEON under qemu, and
# AVX-512 and AVX-VNNI through SIMDe.
set -eu

flags="-std=c11 -Wall -Wextra -Werror -ffp-contract=off -D_GNU_SOURCE -Iinclude -Isrc"
checks="$(echo src/base/*.c src/kernels/key_groups.c src/kernels/portable.c tests/kernels/checker.c \
    tests/kernels/*_check.c)"

# compare NAME SET COMMAND...: both programs print their sets of kernels, and then a digest.
compare() {
    here=$("build/tests/$1") || [ $? = 77 ] # this CPU may have only the portable kernels
    set=$2
    shift 2
    there=$("$@")
    echo "$here; $there"
    test "${there%%[, ]*} ${there#* }" = "$set ${here#* }"
}

# on_neon NAME SOURCE...
on_neon() {
    name=$1
    shift
    aarch64-linux-gnu-gcc $flags -O2 -static "$@" -lm -pthread -o "build/${name}_neon"
    compare "$name" neon qemu-aarch64 "build/${name}_neon"
}

on_neon loop_digest src/base/*.c src/text/*.c src/grammar/*.c src/schema/*.c src/settings/*.c src/sample/*.c \
    src/rows/*.c src/project/*.c src/recognizers/*.c src/search/*.c src/rules/*.c src/generate/*.c \
    src/questions/*.c src/questions/*/*.c src/session/*.c tests/core/table.c tests/core/loop_digest.c
on_neon kernel_check -march=armv8.2-a+dotprod $checks src/kernels/sets.c src/kernels/neon.c

for set in avx512 avxvnni; do
    cc $flags -O1 -DMW_KEEP_LOOPS -mavx2 -mfma -mf16c -Wno-psabi -c "src/kernels/$set.c" \
        -include tests/kernels/emulated/intrinsics.h -o "build/${set}_emulated.o"
done
cc $flags -O2 $checks tests/kernels/emulated/sets.c build/*_emulated.o -lm -pthread -o build/kernel_check_wide
compare kernel_check avx512 build/kernel_check_wide
