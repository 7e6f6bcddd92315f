# Part of ./dev: gpu-check's one file of results, which grows as they arrive.

gpu_failures=0
gpu_in_table=''

write_report() {
    tee -a "$gpu_report"
}

start_report() {
    gpu_report=$(realpath -m "$1")
    mkdir -p "${gpu_report%/*}"
    printf '# warpfx gpu-check\n\n' | tee "$gpu_report"
}

section() {
    gpu_in_table=''
    printf '\n## %s (at %d s)\n\n' "$1" "$SECONDS" | write_report
}

record() {
    printf -- '- %s\n' "$1" | write_report
}

# Copies gpu_bench's lines as they come. Only a section's first process gives the heading.
copy_table() {
    local line
    while IFS= read -r line; do
        case $line in
        '| Job '* | '|-'* | '`'* | '') [[ $gpu_in_table ]] || write_report <<<"$line" ;;
        '|'*) write_report <<<"$line" ;;
        esac
    done
    return 0
}

# Prints why a step failed, if it did.
find_fault() {
    if (($1 == 124)); then
        echo "ran out of time"
    elif (($1 != 0)); then
        echo "exit status $1"
    elif grep -q -F -e '***Skipped' -e '[  SKIPPED ]' "$2"; then
        echo "skipped a test"
    elif grep -q -F 'Running 0 test' "$2"; then
        echo "ran no test"
    fi
}

# step KEPT TITLE LIMIT_S COMMAND...: records how the command went, and carries on regardless.
# The command may be an exported function. KEPT is how much of its output is a result: nothing,
# last_line, table or all.
step() {
    local log=$gpu_build/step.log start_s=$SECONDS status=0 fault result='' copy=:
    [[ $1 != table ]] || copy=copy_table
    timeout --kill-after=5 "$3" bash -c '"$@"' - "${@:4}" 2>&1 </dev/null | tee "$log" |
        { $copy && cat >/dev/null; } || status=$?
    fault=$(find_fault "$status" "$log")
    [[ $1 != table || $fault ]] || gpu_in_table=yes
    [[ $1 != last_line ]] || result=": $(tail -n 1 "$log")"

    if [[ $fault ]]; then
        gpu_failures=$((gpu_failures + 1))
        gpu_in_table=''
        printf '\n- **FAILED** %s: %s\n\n' "$2" "$fault" | write_report
        # A test's complaint may be far from the end.
        { grep -a -i -m 30 -E 'error|fail|skip' "$log" || true; tail -n 15 "$log"; echo; } |
            cut -c -300 | sed 's/^/        /' | write_report
    elif [[ $1 == all ]]; then
        printf '%s:\n\n%s\n\n' "$2" "$(<"$log")" | write_report
    elif [[ $1 != table ]]; then
        record "ok, $((SECONDS - start_s)) s: $2$result"
    fi
}

finish_report() {
    printf '\n%d failed, in %d s.\n' "$gpu_failures" "$SECONDS" | write_report
    say "the results are in $gpu_report"
    ((gpu_failures == 0))
}
