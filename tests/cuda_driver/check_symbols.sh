#!/usr/bin/env bash
# check_symbols.sh STANDIN CUDA_H: fails if the stand-in has a function that the header lacks.
# The stand-in has every symbol that warpfx loads, or warpfx would not start on it.
set -euo pipefail

symbols=$(nm --dynamic --defined-only --format=posix "$1" | grep -o '^cu[A-Z]\w*')
status=0
for symbol in $symbols; do
    if ! grep -Eq "(CUDAAPI $symbol ?\(|^#define .*\b$symbol\b)" "$2"; then
        echo "$symbol is not in $2, so a driver of that version lacks it"
        status=1
    fi
done
exit "$status"
