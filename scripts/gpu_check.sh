# Part of ./dev: everything that needs a real NVIDIA GPU, most valuable first.

gpu_build=$build/gpu-check
gpu_rows=(bandwidth offline tensors channels matrix plate amps reamp change reverb wide)
gpu_ctest_options=(--no-tests=error --parallel 4 --timeout 60 --verbose)
gpu_small='' # `small`, or nothing

# render_and_compare BACKEND LIMIT_DB EFFECT KEYS...: the reference is kept for the next back end.
render_and_compare() {
    local words=("${@:3}" --format double --quiet)
    [[ -f $3.wav ]] || ./warpfx render "$gpu_sound" "$3.wav" "${words[@]}" --backend reference
    ./warpfx render "$gpu_sound" got.wav "${words[@]}" --backend "$1" &&
        tests/bench/residual "$3.wav" got.wav "$2"
}

check_renders() {
    local render=(render_and_compare "$1") on=${2:-$1}
    step last_line "convolve on $on" 30 "${render[@]}" -120 convolve "ir=$gpu_ir"
    step last_line "reverb on $on" 30 "${render[@]}" -100 reverb dry=off
    step last_line "plate on $on" 60 "${render[@]}" -100 plate dry=off ${gpu_small:+modes=200}
    step last_line "room on $on" 30 "${render[@]}" -100 room dry=off
}

# The programs behind ctest's `gpu` label that take a back end and, optionally, `small`.
gpu_test_programs() {
    ctest --label-regex '^gpu$' --show-only --verbose |
        sed -n 's/^[0-9]*: Test command: \(.*\) "cuda".*/\1/p' | sed 's/\\ / /g' | sort -u
}

check_cuda() {
    local too_large='^$' mib
    mib=$(nvidia-smi --id=0 --query-gpu=memory.total --format=csv,noheader,nounits)
    [[ ! $mib =~ ^[0-9]+$ ]] || ((mib >= 8000)) || too_large=large_offsets
    step nothing "the GPU tests on ${1:-cuda}" 90 \
        ctest --label-regex '^gpu$' --exclude-regex "$too_large" "${gpu_ctest_options[@]}"
}

# The same tests, through the PTX that drivers of CUDA 12 are given.
check_cuda12() {
    section "PTX for CUDA 12"
    if [[ ! -f gpu/convolver.cuda12.ptx ]]; then
        record "absent: this build has none; set WARPFX_NVRTC to a libnvrtc.so.12"
        return
    fi
    CUDA_FORCE_PTX_JIT=1 XDG_CACHE_HOME=$PWD/cache/cuda12 check_renders cuda "that PTX"
    CUDA_FORCE_PTX_JIT=1 check_cuda "that PTX"
}

# NVIDIA's OpenCL alone, so that no other vendor's can stand in for the GPU.
check_opencl() {
    section "NVIDIA's OpenCL"
    # The dynamic loader complains if it cannot find the library.
    if [[ $(LD_PRELOAD=libnvidia-opencl.so.1 env true 2>&1) ]]; then
        record "absent: this driver has no libnvidia-opencl.so.1"
        return
    fi
    mkdir -p vendors
    echo libnvidia-opencl.so.1 >vendors/nvidia.icd
    local -x OCL_ICD_VENDORS=$PWD/vendors/
    check_renders opencl
    step nothing "the GPU tests on opencl" 90 ctest --tests-regex '\.opencl$' \
        "${gpu_ctest_options[@]}"
    step table "short rows on opencl" 60 tests/bench/gpu_bench opencl "${gpu_small:-short}" \
        bandwidth channels wide
}

# Each row is a process of its own, so that a failure costs one figure.
measure_rows() {
    local row
    section "Benchmarks: $1"
    for row in "${gpu_rows[@]}"; do
        step table "$row" "$2" tests/bench/gpu_bench cuda "$1" "$row"
    done
}

# ncu_table KERNELS SKIPPED COUNT COMMAND...: some launches of a job, after SKIPPED others.
ncu_table() {
    ncu --clock-control none --kill yes --csv --page raw --print-units base \
        --section SpeedOfLight --section Occupancy --section LaunchStats \
        --kernel-name "regex:$1" --launch-skip "$2" --launch-count "$3" "${@:4}" 2>&1 |
        awk -f "$root/scripts/ncu_table.awk"
}

profile() {
    step all "$1" 30 ncu_table "${@:2}"
}

profile_kernels() {
    section "Nsight Compute"
    if ! has_program ncu >/dev/null; then
        record "absent: there is no ncu on the PATH"
        return
    elif [[ $(ncu_table . 0 1 tests/device/test_device cuda small) == *ERR_NVGPUCTRPERM* ]]; then
        record "absent: this driver shows its counters to root alone"
        return
    fi
    # So that no launch below is a self-test's.
    ./warpfx check room plate reverb --backend cuda &>/dev/null || true
    local live=(./warpfx bench --backend cuda --latency-budget 1.34ms --duration 1s)
    local render=(./warpfx render "$gpu_sound" got.wav --backend cuda)
    profile "live, 1024 channels" stagger 30 3 "${live[@]}" --ir-length 3s --channels 1024
    profile "offline, 64 channels" 'input|tiles|output' 3 3 tests/bench/gpu_bench cuda short offline
    profile "plate, a million modes" . 2 2 "${render[@]}" plate modes=1000000
    profile "amp, 1000 instances" run_steps 30 1 tests/bench/gpu_bench cuda short amps
    profile reverb . 6 6 "${render[@]}" reverb
    profile room 'gather_images|filter_subbands' 0 2 "${render[@]}" room
}

# Every buffer is zeroed, so initcheck could find nothing. Only kernels that share memory can race.
check_sanitizers() {
    section compute-sanitizer
    if ! has_program compute-sanitizer >/dev/null; then
        record "absent: there is no compute-sanitizer on the PATH"
        return
    fi
    local tool program programs
    mapfile -t programs < <(gpu_test_programs)
    step nothing "find the GPU tests" 10 test "${#programs[@]}" -gt 0
    for tool in memcheck racecheck synccheck; do
        for program in "${programs[@]}"; do
            [[ $program == */test_gpu_* || ($tool == memcheck && $program == */test_chain) ]] ||
                continue
            # Tests provoke driver errors on purpose, and check them themselves.
            step nothing "$tool ${program##*/}" 60 compute-sanitizer --tool "$tool" \
                --error-exitcode 1 --report-api-errors no "$program" cuda small
        done
    done
}

# Prints the GPUs' architecture, such as 90, if they have the same one and this nvcc knows it.
gpu_architecture() {
    local sm
    sm=$(timeout 20 nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sort -u) || return 0
    [[ ! $sm =~ ^[0-9]+\.[0-9]$ || $("$1" --list-gpu-code)$'\n' != *"sm_${sm/./}"$'\n'* ]] ||
        echo "${sm/./}"
}

# Nothing here identifies the machine or its user.
describe_machine() {
    local facts=name,memory.total,compute_cap,driver_version,pcie.link.gen.max
    record "GPU ($facts): $(nvidia-smi --query-gpu=$facts --format=csv,noheader | paste -sd ';')"
    record "CPU: $(nproc) threads of$(grep -m 1 'model name' /proc/cpuinfo | cut -d : -f 2)"
    record "Linux $(uname -r); nvcc $("$1" --version | grep -o 'V[0-9][0-9.]*'); $(date -u +%F)"
    record "warpfx $(git -C "$root" describe --always --dirty 2>/dev/null || echo '(no git)')"
}

# An nvcc that is newer than the driver makes cubins that it refuses, so those need NVRTC's PTX.
build_for_gpu() {
    local nvrtc=${WARPFX_NVRTC:-OFF}
    if [[ $(nvidia-smi) == *'CUDA Version: 12'* ]]; then
        nvrtc=$(require_nvrtc "$1")
    fi
    step nothing configure 60 cmake -S "$root" -B . -G Ninja -DWFX_TESTS=ON -DWFX_CUDA=ON \
        -DWFX_CUDA_STANDIN=OFF "-DWFX_NVCC=$1" "-DWFX_NVRTC=$nvrtc" \
        "-DWFX_CUDA_SM=$(gpu_architecture "$1")"
    ((gpu_failures)) || step nothing build 900 ninja gpu_tests warpfx make_demo residual gpu_bench
}

run_stages() {
    local part=$1
    if [[ $part != bench ]]; then
        section "Renders against float64, and the tests"
        check_renders cuda
        check_cuda
    fi
    [[ $part == tests ]] || measure_rows "${gpu_small:-short}" 60
    [[ $part != quick ]] || return 0
    [[ $part == tests || $gpu_small ]] || profile_kernels
    [[ $part == tests || $gpu_small ]] || measure_rows full 300
    [[ $part != bench ]] || return 0
    check_cuda12
    check_opencl
    check_sanitizers
}

dev_gpu_check() {
    local word part='' nvcc
    for word; do
        case $word,$part in
        quick, | tests, | bench,) part=$word ;;
        small,*) gpu_small=small ;;
        *) wrong_usage "gpu-check cannot take '$word' there; give quick, tests or bench, and small" ;;
        esac
    done
    if [[ $(timeout 20 nvidia-smi -L 2>&1) != *'GPU 0'* ]]; then
        die "gpu-check needs an NVIDIA GPU, and nvidia-smi finds none; ./dev test needs no GPU"
    fi
    gpu_sound=$(realpath -m "${WARPFX_SOUND:-$gpu_build/demo/plucks.wav}")
    gpu_ir=$(realpath -m "${WARPFX_IR:-$gpu_build/demo/hall.wav}")
    [[ ! -d $bundle ]] || use_bundle
    require "${c_test_needs[@]}" "${standin_needs[@]}"
    nvcc=$(require_nvcc)
    export -f render_and_compare ncu_table # for step()
    export root gpu_sound PATH=$PATH:${nvcc%/*} XDG_CACHE_HOME=$gpu_build/cache

    start_report "${OUT:-$gpu_build}/gpu-check.md"
    mkdir -p "$gpu_build/demo"
    cd "$gpu_build" || exit
    rm -rf ./*.wav cache test-cache
    describe_machine "$nvcc"
    build_for_gpu "$nvcc"
    ((gpu_failures)) || step nothing "CUDA opens, copies and launches" 30 \
        env WFX_REQUIRE_GPU=1 tests/device/test_device cuda small
    if ((gpu_failures == 0)); then
        tests/bench/make_demo demo/plucks.wav demo/hall.wav
        run_stages "$part"
    fi
    finish_report
}
