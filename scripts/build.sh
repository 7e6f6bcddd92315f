# Part of ./dev: builds, and the demo. Standard input and output are left to warpfx.

# configure FOLDER [CMAKE_ARGS]: does nothing if the folder was last configured the same way.
configure() {
    local folder=$1 wanted="$root $*"
    local stamp=$folder/configured-with
    if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
        return
    fi
    rm -f "$stamp" "$folder/CMakeCache.txt"
    cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${@:2}" && echo "$wanted" >"$stamp"
}

dev_build() {
    mkdir -p "$build"
    {
        # Both ends of a pipeline may be ./dev run.
        flock 9
        require "${build_needs[@]}"
        local nvcc
        nvcc=$(find_nvcc) || true
        configure "$build" ${nvcc:+"-DWFX_NVCC=$nvcc"}
        if [[ $(ninja -C "$build" -n warpfx) != *'no work to do'* ]]; then
            ninja -C "$build" warpfx
        fi
    } 9>"$build/lock" >&2 </dev/null
}

render_demo() {
    local demo=$build/demo sndfile
    mkdir -p "$demo"
    read -ra sndfile < <(pkg-config --cflags --libs sndfile)
    cc -O2 -o "$demo/make_demo" "$root/scripts/make_demo.c" "${sndfile[@]}" -lm
    "$demo/make_demo" "$demo/plucks.wav" "$demo/hall.wav"

    local near words
    near=$(realpath --relative-base=. "$build")
    words=("$near/warpfx" render "$near/demo/plucks.wav" "$near/demo/plucks-in-hall.wav"
        convolve "ir=$near/demo/hall.wav" normalize=energy wet=-8dB dry=0dB)
    printf '$%s\n' "$(printf ' %q' "${words[@]}")"
    "${words[@]}"
    printf '\nListen to %q, and to %q for the dry sound.\n' "${words[3]}" "${words[2]}"
}
