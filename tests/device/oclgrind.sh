#!/bin/sh
# oclgrind.sh PROGRAM [ARGUMENT...]
# Runs a program on Oclgrind, and fails on any finding, which the exit status alone would not show.
# The `oclgrind` command works by preloading, which misses a loader opened at run time; so Oclgrind
# is made the loader's only driver instead.
set -eu
icd=$(find /usr/lib /usr/lib64 /usr/local/lib -maxdepth 3 -name liboclgrind-rt-icd.so 2>/dev/null |
    head -n 1)
log=$(mktemp)
trap 'rm -f "$log"' EXIT
# Oclgrind creates the log when the program first uses it, which proves that it did.
rm "$log"

status=0
OCL_ICD_VENDORS=$icd OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1 \
    OCLGRIND_MAX_ERRORS=5 OCLGRIND_LOG=$log "$@" || status=$?
if [ ! -f "$log" ]; then
    echo "Oclgrind is missing, or $1 never used it" >&2
    exit 1
fi
if [ -s "$log" ]; then
    cat "$log" >&2
    echo "Oclgrind found errors" >&2
    exit 1
fi
exit "$status"
