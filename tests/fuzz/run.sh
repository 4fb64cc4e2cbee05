#!/bin/sh
# Runs each fuzzer for the given seconds. What they find stays in build-fuzz.
set -eu
for corpus in tests/fuzz/corpus/*; do
    name=${corpus##*/}
    mkdir -p "build-fuzz/corpus/$name"
    "build-fuzz/tests/fuzz/fuzz_$name" -max_total_time="$1" -max_len=4096 -timeout=20 -verbosity=0 \
        -print_final_stats=1 -artifact_prefix=build-fuzz/ "build-fuzz/corpus/$name" "$corpus"
done
