# Part of ./dev: everything that needs a real NVIDIA card, within ten minutes.

gpu_build=$build/gpu-check
gpu_logs=$(realpath -m "${OUT:-$gpu_build/logs}")
gpu_deadline_s=570
gpu_summary=()
gpu_failures=0
gpu_left_out=0
gpu_size=() # `small`, or nothing

note_result() {
    gpu_summary+=("$(printf '%-8s %s' "$1" "$2")")
    echo "${gpu_summary[-1]}"
}

# step LOG TITLE LIMIT_S COMMAND...: notes how the command went, and carries on regardless.
step() {
    local log=$gpu_logs/$1.log title=$2 start_s=$SECONDS left_s=$((gpu_deadline_s - SECONDS))
    local limit_s=$(($3 < left_s ? $3 : left_s)) output='' status=124 fault=''
    if ((limit_s > 0)); then
        output=$(timeout --kill-after=5 "$limit_s" "${@:4}" 2>&1 </dev/null) && status=0 ||
            status=$?
    fi
    printf '== %s\n%s\n\n' "$title" "$output" >>"$log"

    if ((status == 124 && limit_s < $3)); then
        note_result 'not run' "$title: the ten minutes are over"
        gpu_left_out=$((gpu_left_out + 1))
        return
    elif ((status == 124)); then
        fault="ran out of time"
    elif ((status != 0)); then
        fault="exit status $status"
    elif [[ $output == *'***Skipped'* || $output == *'[  SKIPPED ]'* ]]; then
        fault="skipped a test"
    elif [[ $output == *'Running 0 test'* ]]; then
        fault="ran no test"
    fi
    if [[ $fault ]]; then
        tail -n 15 <<<"$output"
        note_result FAILED "$title: $fault; see $log"
        gpu_failures=$((gpu_failures + 1))
    else
        note_result ok "$title ($((SECONDS - start_s)) s)"
    fi
}

# The programs behind ctest's `gpu` label. Each takes a back end and, optionally, `small`.
gpu_test_programs() {
    ctest --label-regex '^gpu$' --show-only --verbose |
        sed -n 's/^[0-9]*: Test command: \(.*\) "cuda".*/\1/p' | sed 's/\\ / /g' | sort -u
}

check_render() {
    local words=(convolve ir=hall.wav normalize=energy wet=-8dB dry=0dB --format double)
    step tests "render on $1" 30 ./warpfx render plucks.wav "$1.wav" "${words[@]}" --backend "$1"
    [[ $1 == reference ]] ||
        step tests "compare $1 with reference" 30 tests/bench/residual reference.wav "$1.wav"
}

# The quick rows first. Each is a process of its own, so that a failure costs one figure.
measure_table() {
    local row
    for row in bandwidth offline plate channels matrix; do
        step table "table: $row" 200 tests/bench/gpu_bench cuda "${gpu_size[@]}" "$row"
    done
    awk '/^`.* on .* threads/ && !seen[$0]++ { print $0 "\n" } /^\|/ && !seen[$0]++' \
        "$gpu_logs/table.log" | tee "$gpu_logs/table.md"
}

# The table has none of these: jobs small enough to visit the card tier by tier, and its limit.
measure_live() {
    local bench=(./warpfx bench --backend cuda --paced) job=(--ir-length 10s --channels 16)
    [[ ! ${gpu_size[*]} ]] || job=(--ir-length 300ms --channels 2 --duration 100ms)
    step bench "live, tail on cuda" 30 "${bench[@]}" "${job[@]}"
    step bench "live, all on cuda" 30 "${bench[@]}" "${job[@]}" --latency-budget 2ms
    [[ ${gpu_size[*]} ]] || step bench "live, most channels on cuda" 120 "${bench[@]}" \
        --ir-length 10s --channels 1024 --latency-budget 2ms --most-channels --duration 1s
}

# Runs a command with NVIDIA's OpenCL alone, so that no other vendor's can stand in for the card.
with_opencl() {
    # The dynamic loader complains if it cannot find the library.
    if [[ $(LD_PRELOAD=libnvidia-opencl.so.1 env true 2>&1) ]]; then
        note_result absent "OpenCL: this driver has no libnvidia-opencl.so.1"
        return
    fi
    mkdir -p vendors
    echo libnvidia-opencl.so.1 >vendors/nvidia.icd
    OCL_ICD_VENDORS=$PWD/vendors/ "$@"
}

check_opencl() {
    local program
    for program; do
        step tests "${program##*/} on opencl" 60 "$program" opencl
    done
    check_render opencl
}

check_sanitizer() {
    local tool program
    for tool in memcheck racecheck synccheck initcheck; do
        for program; do
            # Tests provoke driver errors on purpose, and check them themselves.
            step sanitizer "$tool ${program##*/}" 60 compute-sanitizer --tool "$tool" \
                --error-exitcode 1 --report-api-errors no "$program" cuda small
        done
    done
}

run_checks() {
    local programs
    step build "build the tests" 200 ninja -k 0 gpu_tests warpfx make_demo residual
    mapfile -t programs < <(gpu_test_programs)
    step tests "find the GPU tests" 10 test "${#programs[@]}" -gt 0
    step tests "GPU tests on cuda" 150 ctest --label-regex '^gpu$' --verbose --timeout 90
    step tests "make sounds to render" 10 tests/bench/make_demo plucks.wav hall.wav
    check_render reference
    check_render cuda
    with_opencl check_opencl "${programs[@]}"
    check_sanitizer "${programs[@]}"
}

run_benchmarks() {
    step build "build the benchmarks" 200 ninja gpu_bench
    measure_table
    measure_live
    with_opencl step bench "benchmark opencl" 120 \
        tests/bench/gpu_bench opencl "${gpu_size[@]}" bandwidth offline
}

# Prints the cards' architecture, such as 90, if they have the same one and this nvcc knows it.
card_architecture() {
    local sm
    sm=$(timeout 20 nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sort -u) || return 0
    [[ ! $sm =~ ^[0-9]+\.[0-9]$ || $("$1" --list-gpu-code)$'\n' != *"sm_${sm/./}"$'\n'* ]] ||
        echo "${sm/./}"
}

print_summary() {
    [[ ! -f $gpu_logs/bench.log ]] || printf '\n%s\n' "$(<"$gpu_logs/bench.log")"
    printf '\n== Summary\n'
    {
        printf '%s\n' "$1" "${gpu_summary[@]}"
        [[ ! -s $gpu_logs/table.md ]] || printf '\n%s\n\n' "$(<"$gpu_logs/table.md")"
        echo "$gpu_failures failed and $gpu_left_out not run, in $SECONDS s"
    } | tee "$gpu_logs/summary.log"
    ((gpu_left_out == 0)) || say "give each half ten minutes: ./dev gpu-check tests, then bench"
}

dev_gpu_check() {
    local word half='' cards nvcc
    for word; do
        case $word,$half in
        tests, | bench,) half=$word ;;
        small,*) gpu_size=(small) ;;
        *) wrong_usage "gpu-check cannot take '$word' there; give tests or bench, and small" ;;
        esac
    done
    if ! cards=$(timeout 20 nvidia-smi -L 2>&1) || [[ $cards != *'GPU 0'* ]]; then
        die "gpu-check needs an NVIDIA GPU, and nvidia-smi finds none; ./dev test needs no GPU"
    fi
    [[ ! -d $bundle ]] || use_bundle
    require "${c_test_needs[@]}"
    nvcc=$(require_nvcc)
    export PATH=$PATH:${nvcc%/*} NVCC_APPEND_FLAGS=-lineinfo

    mkdir -p "$gpu_build" "$gpu_logs"
    cd "$gpu_build" || exit
    rm -f ./*.wav "$gpu_logs"/{build,table,tests,bench,sanitizer}.log "$gpu_logs/table.md"
    step build "describe the machine" 20 nvidia-smi
    step build configure 60 cmake -S "$root" -B . -G Ninja -DWFX_TESTS=ON -DWFX_CUDA=ON \
        -DWFX_CUDA_STANDIN=OFF "-DWFX_NVCC=$nvcc" "-DWFX_CUDA_SM=$(card_architecture "$nvcc")"
    step build "build the first test" 100 ninja test_device
    step tests "CUDA opens, copies and launches" 30 tests/device/test_device cuda small

    # A benchmark for which no time is left fails nothing, but a check does.
    [[ $half == bench ]] || run_checks
    local unchecked=$gpu_left_out
    [[ $half == tests ]] || run_benchmarks
    print_summary "$cards"
    ((gpu_failures + unchecked == 0))
}
