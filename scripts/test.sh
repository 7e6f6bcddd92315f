# Part of ./dev: the linters and the tests.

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

run_tests() {
    announce "Testing ${1#"$root/"}"
    ctest --test-dir "$1" --parallel "$(nproc)" --timeout 300 --no-tests=error --output-on-failure
    WARPFX_BUILD=$1 "$python" -m pytest
}

lint_text() {
    announce clang-format
    project_files '*.c' '*.h' '*.cl' | xargs -0 clang-format --dry-run --Werror
    announce shellcheck
    shellcheck --external-sources --check-sourced dev .ci/run
    project_files '*.sh' ':!scripts' | xargs -0 -r shellcheck
    announce flake8
    project_files '*.py' | xargs -0 "$python" -m flake8
    announce mypy
    project_files '*.py' ':!tests/cli' ':!*/test_*.py' | xargs -0 "$python" -m mypy --strict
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
    build_tests "$build/test-sanitize" -DWFX_SANITIZE=ON '-DCMAKE_C_FLAGS_RELEASE=-O1 -g1'
    run_tests "$build/test-sanitize"
    announce "All checks passed"
}
