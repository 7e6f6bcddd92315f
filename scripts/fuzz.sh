# Part of ./dev: libFuzzer on each parser. What it learns stays in build/fuzz for the next run.

fuzz_needs=(
    "${c_test_needs[@]}"
    'clang has_program clang'
    'libclang-rt-dev has_libfuzzer clang'
)

has_libfuzzer() {
    "$1" -fsanitize=fuzzer -o /dev/null -x c - <<<'int LLVMFuzzerTestOneInput(void) { return 0; }'
}

# run_fuzzer NAME SECONDS
run_fuzzer() {
    local folder=$build/fuzz
    local log=$folder/$1.log
    mkdir -p "$folder/corpus/$1"
    if "$folder/tests/fuzz/fuzz_$1" "-max_total_time=$2" -timeout=25 -malloc_limit_mb=256 \
        "-artifact_prefix=$folder/$1-" "$folder/corpus/$1" "$root/tests/fuzz/seeds/$1" &>"$log"; then
        echo "$1: $(tail -n 1 "$log")"
    else
        tail -n 60 "$log" >&2
        die "$1 failed; fix it, then add the input to tests/fuzz/seeds/$1"
    fi
}

# dev_fuzz [SECONDS] [TARGETS]: one target runs on each core, and they share the time.
dev_fuzz() {
    local seconds=600 name
    if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
        seconds=$1
        shift
    fi
    local targets=("$root"/tests/fuzz/seeds/*)
    targets=("${targets[@]##*/}")
    for name; do
        [[ $name =~ ^[a-z]+$ && " ${targets[*]} " == *" $name "* ]] ||
            wrong_usage "fuzz takes a number of seconds and targets (${targets[*]}), but not '$name'"
    done
    (($# == 0)) || targets=("$@")
    require "${fuzz_needs[@]}"
    # The tag reader is C++, so it needs the C++ part of the same compiler's sanitizers.
    configure "$build/fuzz" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
        -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link "$sanitizer_flags" \
        '-DCMAKE_EXE_LINKER_FLAGS=-fsanitize-link-c++-runtime -lstdc++' \
        -DWFX_TESTS=ON -DWFX_FUZZ=ON -DWFX_SANITIZE=ON -DWFX_CUDA=OFF
    ninja -C "$build/fuzz" "${targets[@]/#/fuzz_}" >&2

    local cores rounds
    cores=$(nproc)
    rounds=$(((${#targets[@]} + cores - 1) / cores))
    export -f run_fuzzer say die
    printf '%s\n' "${targets[@]}" | root=$root build=$build xargs -P "$cores" -I NAME \
        bash -c 'run_fuzzer "$@"' - NAME $(((seconds + rounds - 1) / rounds)) || exit 1
}
