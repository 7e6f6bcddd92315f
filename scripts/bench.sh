# Part of ./dev: the benchmarks. Only their tables go to standard output.

# beside_ffmpeg SCRIPT [OPTIONS]
beside_ffmpeg() {
    dev_build
    require "${offline_bench_needs[@]}"
    local ffmpeg=${WARPFX_FFMPEG:-}
    if [[ ! $ffmpeg ]]; then
        ffmpeg=$(require_ffmpeg)
    fi
    "$python" "$root/tests/bench/$1" \
        --warpfx "$build/warpfx" --ffmpeg "$ffmpeg" --scratch "$build" "${@:2}"
}

bench_offline() {
    beside_ffmpeg offline_bench.py "$@"
}

bench_batch() {
    require 'parallel has_program parallel'
    beside_ffmpeg batch_bench.py "$@"
}

bench_live() {
    local folder=$build/live-bench
    require "${live_bench_needs[@]}"
    configure "$folder" -DWFX_TESTS=ON -DWFX_CUDA=OFF
    ninja -C "$folder" warpfx live_warpfx live_zita >&2
    "$python" "$root/tests/bench/live_bench.py" --build "$folder" --scratch "$build" "$@"
}

bench_effects() {
    dev_build
    require "${offline_bench_needs[@]}"
    "$python" "$root/tests/bench/effects_bench.py" --warpfx "$build/warpfx" --scratch "$build" "$@"
}

dev_bench() {
    local word part parts=() options=()
    for word; do
        case $word in
        offline | batch | live | effects) parts+=("$word") ;;
        --quick) options=("$word") ;;
        *) wrong_usage "bench takes offline, batch, live or effects, and --quick, but not '$word'" ;;
        esac
    done
    ((${#parts[@]})) || parts=(offline batch live effects)
    for part in "${parts[@]}"; do
        "bench_$part" "${options[@]}"
    done
}
