#!/bin/sh
# Runs a program under Oclgrind, and fails on any finding: Oclgrind's own exit status ignores them.
set -eu
log=$(mktemp)
trap 'rm -f "$log"' EXIT
# Oclgrind creates the log when the program first uses it, which proves that it did.
rm "$log"

status=0
oclgrind --data-races --uniform-writes --check-api --max-errors 5 --log "$log" "$@" || status=$?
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
