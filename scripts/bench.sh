# Part of ./dev: the benchmarks. Only their tables go to standard output.

bench_offline() {
    dev_build
    require "${offline_bench_needs[@]}"
    local ffmpeg=${WARPFX_FFMPEG:-}
    if [[ ! $ffmpeg ]]; then
        ffmpeg=$(require_ffmpeg)
    fi
    "$python" "$root/tests/bench/offline_bench.py" \
        --warpfx "$build/warpfx" --ffmpeg "$ffmpeg" --scratch "$build" "$@"
}

bench_live() {
    local folder=$build/live-bench
    require "${live_bench_needs[@]}"
    configure "$folder" -DWFX_TESTS=ON -DWFX_CUDA=OFF
    ninja -C "$folder" warpfx live_warpfx live_zita >&2
    "$python" "$root/tests/bench/live_bench.py" --build "$folder" --scratch "$build" "$@"
}

dev_bench() {
    local word half halves=() options=()
    for word; do
        case $word in
        offline | live) halves+=("$word") ;;
        --quick) options=("$word") ;;
        *) wrong_usage "bench takes offline or live, and --quick, but not '$word'" ;;
        esac
    done
    ((${#halves[@]})) || halves=(offline live)
    for half in "${halves[@]}"; do
        "bench_$half" "${options[@]}"
    done
}
