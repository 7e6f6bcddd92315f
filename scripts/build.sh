# Part of ./dev: builds, and the demo. Standard input and output are left to warpfx.

# configure FOLDER [CMAKE_ARGS]: does nothing if the folder was last configured the same way.
configure() {
    local folder=$1 wanted="$root $*"
    local stamp=$folder/configured-with
    if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
        return
    fi
    rm -f "$stamp" "$folder/CMakeCache.txt"
    cmake -S "$root" -B "$folder" -G Ninja "${@:2}" >/dev/null
    echo "$wanted" >"$stamp"
}

# Leaves warnings and errors, and one line if there is anything to build.
filter_progress() {
    local line building=''
    while IFS= read -r line; do
        case $line in
        'ninja: Entering'* | 'ninja: no work'* | *'Re-checking globbed'*) ;;
        '['[0-9]*)
            [[ $building ]] || say "building $build/warpfx"
            building=yes
            ;;
        *) printf '%s\n' "$line" ;;
        esac
    done
}

# configure_with_cuda FOLDER [CMAKE_ARGS]: includes CUDA if there is an nvcc.
configure_with_cuda() {
    local nvcc nvrtc
    if nvcc=$(find_nvcc); then
        nvrtc=$(require_nvrtc "$nvcc")
        configure "$@" "-DWFX_NVCC=$nvcc" "-DWFX_NVRTC=$nvrtc"
    else
        configure "$@"
    fi
}

build_targets() {
    mkdir -p "$build"
    {
        # Both ends of a pipeline may be ./dev run.
        flock 9
        require "${build_needs[@]}"
        # One configuration serves both, so the stand-in has the very kernels that warpfx has.
        configure_with_cuda "$build" -DWFX_CUDA_STANDIN=ON
        NINJA_STATUS='[%f/%t] ' ninja -C "$build" "$@" | filter_progress
    } 9>"$build/lock" >&2 </dev/null
}

# With the libraries and the man page, which cmake --install needs.
dev_build() {
    build_targets warpfx wfx_installed
}

dev_build_standin() {
    require "${build_needs[@]}" "${standin_needs[@]}"
    require_nvcc >/dev/null
    build_targets warpfx wfx_installed wfx_cuda_standin
    say "the stand-in driver is $build/standin/libcuda.so.1"
}

render_demo() {
    local demo=$build/demo sndfile
    mkdir -p "$demo/dry"
    read -ra sndfile < <(pkg-config --cflags --libs sndfile)
    cc -O2 -o "$demo/make_demo" "$root/scripts/make_demo.c" "${sndfile[@]}" -lm
    "$demo/make_demo" "$demo/dry/plucks.wav" "$demo/hall.wav"

    local near words
    near=$(realpath --relative-base=. "$build")
    words=("$near/warpfx" render "$near/demo/dry/plucks.wav" "$near/demo/plucks-in-hall.wav"
        convolve "ir=$near/demo/hall.wav" normalize=energy wet=-8dB dry=0dB)
    printf '$%s\n' "$(printf ' %q' "${words[@]}")"
    "${words[@]}"
    printf '\nListen to %q, and to %q for the dry sound.\n' "${words[3]}" "${words[2]}"
}

dev_package() {
    has_program dpkg >/dev/null || die "a .deb is built on Debian or Ubuntu; see docs/install.md"
    require "${build_needs[@]}" "${package_needs[@]}"
    local folder=$build/package
    configure_with_cuda "$folder" -DCMAKE_INSTALL_PREFIX=/usr
    rm -f "$folder"/*.deb
    ninja -C "$folder" package
}
