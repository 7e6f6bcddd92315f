# Part of ./dev: the linters and the tests.

sanitizer_flags='-DCMAKE_C_FLAGS_RELEASE=-O1 -g1'

announce() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# The project's files that match git pathspecs, new ones too, each ending in a null byte.
project_files() {
    local file
    git ls-files -z --cached --others --exclude-standard -- "$@" | while read -rd '' file; do
        [[ ! -f $file ]] || printf '%s\0' "$file"
    done
}

# build_tests FOLDER [CMAKE_ARGS]
build_tests() {
    local nvcc
    nvcc=$(require_nvcc)
    announce "Building ${1#"$root/"}"
    configure "$@" -DWFX_TESTS=ON -DWFX_WERROR=ON -DWFX_CUDA=ON "-DWFX_NVCC=$nvcc"
    ninja -C "$1"
}

# run_ctest FOLDER [CTEST_ARGS]
run_ctest() {
    announce "Testing ${1#"$root/"}"
    ctest --test-dir "$@" --parallel "$(nproc)" --timeout 300 --no-tests=error --output-on-failure
}

run_tests() {
    run_ctest "$1"
    WARPFX_BUILD=$1 "$python" -m pytest --numprocesses "$(nproc)"
}

# A sanitized warpfx would miss the sound server's deadlines, so this takes a Release build.
run_live_tests() {
    announce "Testing ${1#"$root/"} on a JACK server"
    WARPFX_BUILD=$1 "$python" -m pytest tests/live
}

check_threads() {
    local folder=$build/test-threads
    announce "Building ${folder#"$root/"}"
    configure "$folder" -DWFX_TESTS=ON -DWFX_SANITIZE_THREADS=ON -DWFX_CUDA=OFF "$sanitizer_flags"
    ninja -C "$folder" realtime_tests
    run_ctest "$folder" --label-regex '^threads$'
}

lint_text() {
    announce clang-format
    project_files '*.c' '*.cpp' '*.h' '*.cl' | xargs -0 clang-format --dry-run --Werror
    announce shellcheck
    shellcheck --external-sources --check-sourced dev .ci/run
    project_files '*.sh' ':!scripts' | xargs -0 -r shellcheck
    announce flake8
    project_files '*.py' | xargs -0 "$python" -m flake8
    announce mypy
    project_files '*.py' ':!tests/cli' ':!tests/live' ':!*/test_*.py' |
        xargs -0 "$python" -m mypy --strict
}

# Takes a finished build, since sources include headers that it generates.
lint_compiled() {
    announce clang-tidy
    "$python" scripts/tidy.py "$1"
}

dev_lint() {
    cd "$root" || exit
    require "${test_needs[@]}"
    lint_text
    build_tests "$build/test-release"
    lint_compiled "$build/test-release"
}

dev_test() {
    dev_lint
    run_tests "$build/test-release"
    run_live_tests "$build/test-release"
    build_tests "$build/test-sanitize" -DWFX_SANITIZE=ON "$sanitizer_flags"
    run_tests "$build/test-sanitize"
    check_threads
    announce "All checks passed"
}
