# Part of ./dev: the linters and the tests.

sanitizer_flags='-DCMAKE_C_FLAGS_RELEASE=-O1 -g1'
release=$build/test-release
sanitize=$build/test-sanitize
threads=$build/test-threads
pocl_cache=$build/pocl-cache
product_tests=(tests/{cli,plugins,formats,native}) # pytest's usual folders, less the benchmarks'
product_tests+=(tests/lv2/test_lv2_plugins.py) # other people's hosts cannot load a sanitized plugin
launcher=() # a command that runs ctest and pytest, if any

# GCC 12's sanitizers guess the size of a loaded library's thread-local block from its address, and
# crash if that is 16 bytes into a page. The block comes from malloc, so they check it anyway.
export ASAN_OPTIONS=intercept_tls_get_addr=0 TSAN_OPTIONS=intercept_tls_get_addr=0

announce() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# meanwhile TITLE COMMAND...: starts a command in the background, for rejoin to report on.
meanwhile() {
    background_title=$1
    mkdir -p "$build"
    "${@:2}" &>"$build/meanwhile.log" &
    background_pid=$!
    trap wait EXIT
}

# when_idle TITLE COMMAND...: the same on cores that nothing else wants. Unlike an installation, it
# may be cut short, so it has a process group of its own, which a failed step ends.
when_idle() {
    set -m
    meanwhile "$1" at_idle_priority "${@:2}"
    set +m
    trap 'kill -- "-$background_pid"' EXIT
}

at_idle_priority() {
    chrt --idle --pid 0 "$BASHPID"
    "$@" </dev/null
}

rejoin() {
    local status=0
    wait "$background_pid" || status=$?
    trap - EXIT
    announce "$background_title"
    cat "$build/meanwhile.log"
    return "$status"
}

# The project's files that match git pathspecs, new ones too, each ending in a null byte.
project_files() {
    local file
    git ls-files -z --cached --others --exclude-standard -- "$@" | while read -rd '' file; do
        [[ ! -f $file ]] || printf '%s\0' "$file"
    done
}

# build_tests FOLDER TARGET [CMAKE_ARGS]
build_tests() {
    announce "Building ${1#"$root/"}"
    configure "$1" -DWFX_TESTS=ON -DWFX_WERROR=ON "-DWFX_POCL_CACHE=$pocl_cache" "${@:3}"
    ninja -C "$1" "$2"
}

prepare_to_build() {
    cd "$root" || exit
    require "${test_build_needs[@]}"
    local nvcc nvrtc
    nvcc=$(require_nvcc)
    nvrtc=$(require_nvrtc "$nvcc")
    with_cuda=(-DWFX_CUDA=ON "-DWFX_NVCC=$nvcc" "-DWFX_NVRTC=$nvrtc")
}

# run_ctest FOLDER [CTEST_ARGS]
run_ctest() {
    announce "ctest in ${1#"$root/"}"
    "${launcher[@]}" ctest --test-dir "$@" --parallel "$(nproc)" --timeout 300 --no-tests=error \
        --output-on-failure
}

# run_pytest FOLDER [PYTEST_ARGS]
run_pytest() {
    announce "pytest in ${1#"$root/"} ${*:2}"
    # A script's background job ignores SIGINT, and so would the programs that tests interrupt.
    WARPFX_BUILD=$1 POCL_CACHE_DIR=$pocl_cache "${launcher[@]}" env --default-signal=INT \
        "$python" -m pytest "${@:2}"
}

lint_text() {
    local formatter
    announce clang-format
    formatter=$(require_clang_format)
    project_files '*.c' '*.cpp' '*.h' '*.cl' | xargs -0 "$formatter" --dry-run --Werror
    announce shellcheck
    shellcheck --external-sources --check-sourced dev .ci/run
    project_files '*.sh' '*.sbatch' ':!scripts' | xargs -0 shellcheck
    announce eslint
    project_files '*.js' | NODE_PATH=/usr/share/nodejs \
        xargs -0 eslint --format unix --config host/report/page/.eslintrc.json
    announce flake8
    project_files '*.py' | xargs -0 "$python" -m flake8
    announce mypy
    project_files 'scripts/*.py' 'tests/bench/*.py' 'cmake/*.py' 'tests/cuda_driver/*.py' \
        'host/python/*.py' 'packaging/*.py' tests/python/cuda_tensor.py \
        tests/cli/{amp_models,delivery}.py ':!*/test_*.py' ':!*/conftest.py' |
        xargs -0 "$python" -m mypy --strict
}

# It takes a finished build, since sources include headers that the build generates.
tidy=("$python" "$root/scripts/tidy.py" "$release")

dev_lint() {
    prepare_to_build
    require "${lint_needs[@]}"
    lint_text
    build_tests "$release" all "${with_cuda[@]}"
    announce clang-tidy
    "${tidy[@]}" --shallow
}

test_quick() {
    require "${quick_test_needs[@]}"
    build_tests "$release" all "${with_cuda[@]}"
    run_ctest "$release" --label-exclude 'extended|gpu' --exclude-regex '\.opencl$'
    run_pytest "$release" --numprocesses "$(nproc)" -m 'not (extended or acoustics or slow)' \
        -k 'not opencl' "${product_tests[@]}"
}

# Downloads and real-time tests leave the cores idle, so each is paired with work that does not.
test_main() {
    meanwhile "Installing what the tests need" require "${test_needs[@]}"
    build_tests "$release" all "${with_cuda[@]}"
    rejoin
    lint_text
    run_ctest "$release" --label-exclude extended
    run_pytest "$release" --numprocesses "$(nproc)" -m 'not extended'
    run_pytest "$release" tests/live -m 'not extended'
}

install_extended() {
    require "${extended_test_needs[@]}"
    require_rusticl
    require_new_pipewire
    require_other_plugins
    require_plugin_hosts
    require_pyrato
    require_arm
}

test_on_rusticl() {
    local launcher=(with_rusticl)
    announce "The next two are on Rusticl"
    run_ctest "$release" --tests-regex '\.opencl$'
    run_pytest "$release" --numprocesses "$(nproc)" -m 'not (extended or slow or pocl)'
}

build_for_arm_and_tidy() {
    build_for_arm
    announce clang-tidy
    "${tidy[@]}"
}

test_extended() {
    debian_mirror >/dev/null
    meanwhile "Installing what the tests need" install_extended
    build_tests "$release" all "${with_cuda[@]}"
    # The stand-in driver runs the kernels' PTX, so one architecture will do.
    build_tests "$sanitize" all "${with_cuda[@]}" -DWFX_CUDA_SM=75 -DWFX_SANITIZE=ON \
        "$sanitizer_flags"
    build_tests "$threads" realtime_tests -DWFX_CUDA=OFF -DWFX_SANITIZE_THREADS=ON \
        "$sanitizer_flags"
    rejoin

    when_idle "What ran on idle cores" build_for_arm_and_tidy
    run_ctest "$release" --label-regex extended
    run_pytest "$release" --numprocesses "$(nproc)" -m extended
    test_on_rusticl
    run_ctest "$sanitize"
    run_pytest "$sanitize" --numprocesses "$(nproc)" -m 'not acoustics' "${product_tests[@]}"
    run_ctest "$threads" --label-regex '^threads$'
    run_pytest "$release" tests/live -m extended
    local folder
    for folder in docs install cluster; do # docs runs tests/report, by its page's command
        run_pytest "$release" "tests/$folder"
    done
    rejoin
    run_ctest "$arm" --label-regex '^arm$'
}

dev_test() {
    case $* in
    '' | quick | extended) ;;
    *) wrong_usage "test cannot take '$*'; give quick, extended, or nothing" ;;
    esac
    prepare_to_build
    "test_${1:-main}"
    announce "All checks passed"
}
