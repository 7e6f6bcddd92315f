# Part of ./dev: the benchmarks. Only their reports go to standard output.

# Each has a function bench_PART. Those of the page have a place between markers there.
page_parts=(offline batch loudness live sink daw sandbox python effects amp soak)
bench_parts=("${page_parts[@]}" edits page kernels host)

# build_harnesses TARGETS; prints the folder.
build_harnesses() {
    local folder=$build/harnesses
    configure "$folder" -DWFX_TESTS=ON -DWFX_CUDA=OFF >&2
    ninja -C "$folder" "$@" >&2
    echo "$folder"
}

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
    require "${offline_peer_needs[@]}"
    beside_ffmpeg offline_bench.py "$@"
}

bench_batch() {
    require 'parallel has_program parallel'
    beside_ffmpeg batch_bench.py "$@"
}

bench_loudness() {
    beside_ffmpeg loudness_bench.py "$@"
}

bench_live() {
    local folder
    require "${live_bench_needs[@]}"
    folder=$(build_harnesses warpfx live_warpfx live_zita)
    "$python" "$root/tests/bench/live_bench.py" --build "$folder" --scratch "$build" "$@"
}

bench_host() {
    dev_build_standin >&2
    require "${offline_bench_needs[@]}"
    "$python" "$root/tests/bench/host_bench.py" --warpfx "$build/warpfx" \
        --standin "$build/standin" "$@"
}

bench_sink() {
    dev_build
    require "${offline_bench_needs[@]}" "${pipewire_needs[@]}"
    "$python" "$root/tests/bench/sink_bench.py" --warpfx "$build/warpfx" --scratch "$build" "$@"
}

bench_daw() {
    local folder
    require "${c_test_needs[@]}" "${offline_bench_needs[@]}" "${lv2_peer_needs[@]}"
    folder=$(build_harnesses lv2_host)
    "$python" "$root/tests/bench/daw_bench.py" --build "$folder" --scratch "$build" "$@"
}

bench_edits() {
    dev_build
    require "${offline_bench_needs[@]}"
    "$python" "$root/tests/bench/edits_bench.py" --library "$build/libwarpfx.so" --scratch "$build" "$@"
}

# on_jack SCRIPT [OPTIONS]
on_jack() {
    dev_build
    require "${offline_bench_needs[@]}" 'jackd2 has_program jackd' \
        'python3-websocket has_module websocket'
    "$python" "$root/tests/bench/$1" --warpfx "$build/warpfx" --scratch "$build" "${@:2}"
}

bench_page() {
    on_jack page_bench.py "$@"
}

bench_soak() {
    on_jack soak_bench.py "$@"
}

bench_sandbox() {
    dev_build
    require "${offline_bench_needs[@]}" 'ladspa-sdk has_program applyplugin'
    "$python" "$root/tests/bench/sandbox_bench.py" --warpfx "$build/warpfx" "$@"
}

# The peers are PyPI's latest, as Debian's scipy is older and slower.
bench_python() {
    dev_build
    require_venv python-peers '' scipy soundfile pedalboard
    PYTHONPATH=$build/python "$build/python-peers/bin/python" \
        "$root/tests/bench/python_bench.py" "$@"
}

bench_effects() {
    dev_build
    require "${effects_bench_needs[@]}"
    "$python" "$root/tests/bench/effects_bench.py" --warpfx "$build/warpfx" --scratch "$build" "$@"
}

bench_amp() {
    local folder
    require "${c_test_needs[@]}" "${offline_bench_needs[@]}"
    folder=$(build_harnesses warpfx peaks)
    "$python" "$root/tests/bench/amp_bench.py" --build "$folder" --scratch "$build" "$@"
}

bench_kernels() {
    local folder
    require "${c_test_needs[@]}" "${offline_bench_needs[@]}"
    folder=$(build_harnesses peaks)
    "$python" "$root/tests/bench/kernels_bench.py" --peaks "$folder/tests/bench/peaks" "$@"
}

# publish PART <REPORT
publish() {
    local page=$root/docs/performance.md
    [[ " ${page_parts[*]} " == *" $1 "* ]] || return 0
    "$python" "$root/tests/bench/bench_page.py" "$page" "$1"
    "$python" "$root/tests/bench/bench_chart.py" "$page" "${page%.md}.png"
}

dev_bench() {
    local part report parts=() options=()
    while (($#)); do
        if [[ $1 == --quick ]]; then
            options+=("$1")
        elif [[ $1 == --job ]]; then
            [[ $# -ge 2 && ${#parts[@]} -eq 1 ]] ||
                wrong_usage "--job follows one part and takes a name, as in: bench offline --job B"
            options+=("$1" "$2")
            shift
        elif [[ $1 =~ ^[a-z]+$ && " ${bench_parts[*]} " == *" $1 "* ]]; then
            parts+=("$1")
        else
            wrong_usage "bench takes parts (${bench_parts[*]}), --job and --quick, but not '$1'"
        fi
        shift
    done
    # The soak takes an hour, so it runs only if it is named.
    ((${#parts[@]})) || read -ra parts <<<"${bench_parts[*]/soak/}"
    # Only a whole part at full size belongs on the page.
    ((${#options[@]})) || require "${plot_needs[@]}"
    for part in "${parts[@]}"; do
        report=$("bench_$part" "${options[@]}")
        printf '%s\n\n' "$report"
        ((${#options[@]})) || publish "$part" <<<"$report"
    done
}
