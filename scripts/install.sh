# Part of ./dev: what each command needs, and how to get it.

# Debian's own, which sees Debian's scipy whatever else is on the PATH.
python=/usr/bin/python3

# Each need is a Debian package and the probe that finds it on any system.
build_needs=(
    'gcc has_program cc'
    'g++ has_program g++'
    'libc6-dev has_header stdio.h'
    'cmake has_program cmake'
    'ninja-build has_program ninja'
    'pkg-config has_program pkg-config'
    'libsndfile1-dev has_library sndfile'
    'libflac-dev has_library flac'
    'libmpg123-dev has_library libmpg123'
    'libogg-dev has_library ogg'
    'libvorbis-dev has_library vorbis'
    'libvorbis-dev has_library vorbisenc'
    'libtag1-dev has_library taglib'
    'libsoxr-dev has_library soxr'
    'libyaml-dev has_library yaml-0.1'
    'libjansson-dev has_library jansson'
    'portaudio19-dev has_library portaudio-2.0'
    'libasound2-dev has_library alsa'
    'libjack-jackd2-dev has_library jack'
    'libpipewire-0.3-dev has_library libpipewire-0.3'
    'libdbus-1-dev has_library dbus-1'
    'liblo-dev has_library liblo'
    'libwebsockets-dev has_library libwebsockets'
    'libnetcdf-dev has_header netcdf.h'
    'libmysofa1 has_file /usr/share/libmysofa/default.sofa'
    'libebur128-dev has_library libebur128'
    'liblilv-dev has_library lilv-0'
    'libxxhash-dev has_library libxxhash'
    'nettle-dev has_library nettle'
    'ladspa-sdk has_header ladspa.h'
    'dpf-source has_clap_headers'
    'dpf-source has_vst3_headers'
    'opencl-c-headers has_header CL/cl.h'
)
venv_needs=(
    'python3-venv has_module ensurepip'
    'ca-certificates has_program /usr/sbin/update-ca-certificates'
)
package_needs=(
    'dpkg-dev has_program dpkg-shlibdeps'
    'file has_program file'
)
standin_needs=(
    'python3 has_program python3'
)
c_test_needs=(
    "${build_needs[@]}"
    'libcmocka-dev has_library cmocka'
    'ocl-icd-opencl-dev has_library OpenCL'
)
offline_bench_needs=(
    'python3-scipy has_module scipy'
    'python3-soundfile has_module soundfile'
    'time has_program /usr/bin/time'
)
offline_peer_needs=(
    'sox has_program sox'
    'jconvolver has_program fconvolver'
    'brutefir has_program brutefir'
)
effects_bench_needs=(
    "${offline_bench_needs[@]}"
    'dragonfly-reverb-lv2 has_file /usr/lib/lv2/DragonflyHallReverb.lv2'
)
live_bench_needs=(
    "${c_test_needs[@]}"
    "${offline_bench_needs[@]}"
    'libzita-convolver-dev has_cxx_header zita-convolver.h'
)
lv2_peer_needs=(
    'x42-plugins has_file /usr/lib/lv2/zeroconvo.lv2'
    'lsp-plugins-lv2 has_file /usr/lib/lv2/lsp-plugins.lv2'
)
pipewire_needs=(
    'pipewire has_program pipewire'
    'pipewire-bin has_program pw-play'
    'wireplumber has_program wireplumber'
)
plot_needs=(
    'python3-scipy has_module scipy'
    'python3-soundfile has_module soundfile'
    'python3-matplotlib has_module matplotlib'
)
test_build_needs=(
    "${c_test_needs[@]}"
    "${standin_needs[@]}"
    'libzita-convolver-dev has_cxx_header zita-convolver.h'
    'dpf-source has_file /usr/share/dpf'
)
lint_needs=(
    'git has_program git'
    'clang-format has_program clang-format'
    'clang-tidy has_program clang-tidy'
    'shellcheck has_program shellcheck'
    'eslint has_program eslint'
    'flake8 has_module flake8'
    'mypy has_module mypy'
    'python3-selenium has_module selenium'
    'python3-pil has_module PIL'
    'python3-pytest has_module pytest'
    "${offline_bench_needs[@]}"
)
quick_test_needs=(
    "${offline_bench_needs[@]}"
    'python3-pytest has_module pytest'
    'python3-pytest-xdist has_module xdist'
    'pocl-opencl-icd has_file /etc/OpenCL/vendors/pocl.icd'
    'python3-netcdf4 has_module netCDF4'
    'python3-mutagen has_module mutagen'
    'ffmpeg has_program ffmpeg'
    'flac has_program flac'
    'sox has_program sox'
    'strace has_program strace'
)
test_needs=(
    "${lint_needs[@]}"
    "${quick_test_needs[@]}"
    "${pipewire_needs[@]}"
    'pipewire-alsa has_file /usr/share/alsa/alsa.conf.d/50-pipewire.conf'
    'jackd2 has_program jackd'
    'liblo-tools has_program oscsend'
    'python3-websocket has_module websocket'
)
extended_test_needs=(
    "${test_needs[@]}"
    "${venv_needs[@]}"
    'python3-torch has_module torch'
    'oclgrind has_program oclgrind'
    'lilv-utils has_program lv2apply'
    "${lv2_peer_needs[@]}"
    'ardour has_program ardour7-export'
    'jalv has_program jalv'
    'sordi has_program sord_validate'
    'mda-lv2 has_file /usr/lib/lv2/mda.lv2'
    'dragonfly-reverb-lv2 has_file /usr/lib/lv2/DragonflyHallReverb.lv2'
    'patchelf has_program patchelf'
    'swh-plugins has_file /usr/lib/ladspa/amp_1181.so'
    'chromium has_program chromium'
    'chromium-driver has_program chromedriver'
    'slurmctld has_program /usr/sbin/slurmctld'
    'slurmd has_program /usr/sbin/slurmd'
    'slurm-client has_program sbatch'
    'munge has_program /usr/sbin/munged'
    'dbus-daemon has_program dbus-daemon'
    'python3-dbus has_module dbus'
    'python3-gi has_module gi'
    'systemd has_program systemd-analyze'
    'iproute2 has_program ip'
    'parallel has_program parallel'
    "${package_needs[@]}"
)

nvcc_wheels=(
    nvidia-cuda-nvcc==13.0.88
    nvidia-cuda-crt==13.0.88
    nvidia-nvvm==13.0.88
    nvidia-cuda-runtime==13.0.96 # cuda.h
)

# The oldest of CUDA 12, as a driver refuses PTX that is newer than itself. Arm has none before 12.3.
nvrtc_wheels=(
    'nvidia-cuda-nvrtc-cu12==12.0.140; platform_machine == "x86_64"'
    'nvidia-cuda-nvrtc-cu12==12.3.107; platform_machine != "x86_64"'
    'nvidia-cuda-runtime-cu12==12.0.146; platform_machine == "x86_64"' # cuda.h, for a test
)

has_program() { command -v "$1"; }
has_file() { [[ -e $1 ]]; }
has_header() { cc -E -x c - <<<"#include <$1>"; }
has_cxx_header() { c++ -E -x c++ - <<<"#include <$1>"; }
has_clap_headers() { has_header clap/entry.h || has_file /usr/share/dpf; }
has_vst3_headers() { has_header travesty/base.h || has_file /usr/share/dpf; }
has_library() { pkg-config --exists "$1"; }
has_module() { "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))"; }

# Each is named once, though it may meet several needs.
missing_packages() {
    local need package probe subject named=' '
    for need; do
        read -r package probe subject <<<"$need"
        if [[ $named != *" $package "* ]] && ! "$probe" "$subject" &>/dev/null; then
            echo "$package"
            named+="$package "
        fi
    done
}

# Installs whichever of the given needs are not met.
require() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0

    has_program apt-get >/dev/null ||
        die "install your system's counterparts of these Debian packages: ${missing[*]}"
    local install=(install --no-install-recommends "${missing[@]}")
    local by_hand="as root, run this and try again: apt-get update; apt-get ${install[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
    say "installing ${missing[*]}"
    if ((EUID != 0)); then
        has_program sudo >/dev/null || die "there is no sudo; $by_hand"
        sudo true </dev/null || die "sudo refused; $by_hand"
        apt=(sudo "${apt[@]}")
    fi
    # One unreachable source fails an update that is still good enough to install from.
    "${apt[@]}" update >/dev/null </dev/null || true
    # Only the user may agree to remove a package, such as PulseAudio for pipewire-alsa.
    "${apt[@]}" "${install[@]}" --yes --no-remove >/dev/null </dev/null ||
        die "could not install the packages; $by_hand"
}

# Prints the path of the system's nvcc or, failing that, of the one under build/.
find_nvcc() {
    PATH=$PATH:/usr/local/cuda/bin command -v nvcc ||
        compgen -G "$build/nvcc/lib/python*/site-packages/nvidia/cu13/bin/nvcc"
}

venv_options=() # for the next function's caller to override

# require_venv NAME WAY_OUT PIP_WORDS...: installs packages of PyPI in a Python of their own,
# build/NAME. It does nothing a second time.
require_venv() {
    local folder=$build/$1
    [[ ! -f $folder/installed || $(<"$folder/installed") != "${*:3}" ]] || return 0
    require "${venv_needs[@]}"
    say "installing $1 in $folder"
    if ! { "$python" -m venv --clear "${venv_options[@]}" "$folder" &&
        "$folder/bin/pip" install --quiet "${@:3}"; } >&2; then
        rm -rf "$folder"
        die "could not install $1 with pip; ${2:-check the connection to PyPI}"
    fi
    echo "${*:3}" >"$folder/installed"
}

require_nvcc() {
    find_nvcc && return
    require_venv nvcc "put the CUDA Toolkit's nvcc on the PATH" "${nvcc_wheels[@]}"
    find_nvcc
}

# require_nvrtc NVCC: prints the value for WFX_NVRTC, by which a build runs on drivers of CUDA 12.
require_nvrtc() {
    local library="$build/nvrtc/lib/python*/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
    if [[ ${WARPFX_NVRTC:-} ]]; then
        echo "$WARPFX_NVRTC"
    elif [[ $("$1" --version) =~ release\ ([0-9]+) ]] && ((BASH_REMATCH[1] < 13)); then
        echo OFF
    elif ! compgen -G "$library"; then
        require_venv nvrtc \
            "set WARPFX_NVRTC to a libnvrtc.so.12, or to OFF if the driver is of CUDA 13 or later" \
            "${nvrtc_wheels[@]}"
        compgen -G "$library"
    fi
}

# Prints the path of clang-format 14. Later versions lay some of the code out differently.
require_clang_format() {
    command -v clang-format-14 && return
    require_venv clang-format 'install clang-format-14' clang-format==14.0.6
    echo "$build/clang-format/bin/clang-format"
}

# Two hosts of other people's plugins, to compare with. They take numpy from the system.
require_plugin_hosts() {
    local venv_options=(--system-site-packages)
    require_venv minihost '' minihost==0.11.0
    require_venv pedalboard '' --no-deps pedalboard==0.9.26
}

# An independent tool for the acoustics of the IRs in ../shared, and so of no use without them.
require_pyrato() {
    [[ ! -d $root/../shared/audio ]] || require_venv pyrato '' pyrato==1.1.0 pyfar==0.8.1
}

# Prints the path of ffmpeg 9. Debian's is older and slower, which would flatter warpfx.
require_ffmpeg() {
    local prefix=$build/ffmpeg conda
    if [[ ! -x $prefix/bin/ffmpeg ]]; then
        conda=$(command -v micromamba || command -v mamba || command -v conda) ||
            die "the benchmark needs ffmpeg 9;" \
                "install micromamba, mamba or conda, or set WARPFX_FFMPEG to an ffmpeg 9"
        say "installing conda-forge's ffmpeg 9 in $prefix"
        rm -rf "$prefix"
        "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge 'ffmpeg=9' >&2
    fi
    echo "$prefix/bin/ffmpeg"
}
