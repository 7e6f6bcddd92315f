# Part of ./dev: the libraries that gpu-check needs, packed for a machine with no network.

bundle=$build/bundle

# Copies what a program or library loads, less the C and C++ runtimes, which must be the host's.
bundle_dependencies() {
    ldd "$1" | awk '$2 == "=>" && $1 !~ /^lib(c|m|mvec|dl|rt|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }' |
        xargs -r cp -L -t "$bundle/lib"
}

bundle_program() {
    cp -L "$(command -v "$1")" "$bundle/bin"
    bundle_dependencies "$bundle/bin/$1"
}

# Some of a package's headers may be links, or lie in folders that are.
bundle_headers() {
    local path
    while read -r path; do
        [[ $path != /usr/include/* || (-d $path && ! -L $path) ]] ||
            (cd /usr && cp -rL --parents "${path#/usr/}" "$bundle")
    done <<<"$(dpkg --listfiles "$1")"
}

# Only the first -l is the library's own, and it loads the others.
bundle_library() {
    local flag file soname folders
    read -r flag _ < <(pkg-config --libs-only-l "$1")
    folders=$(pkg-config --cflags-only-I "$1")
    file=$(cc "-print-file-name=lib${flag#-l}.so")
    soname=$(objdump -p "$file" | awk '$1 == "SONAME" { print $2 }')
    cp -L "$file" "$bundle/lib/$soname"
    ln -s "$soname" "$bundle/lib/lib${flag#-l}.so"
    bundle_dependencies "$file"
    # CMake refuses a folder that does not exist.
    local folder cflags=''
    for folder in -I/usr/include $folders; do
        mkdir -p "$bundle/${folder#-I/usr/}"
        cflags+=" -I\${pcfiledir}/../../${folder#-I/usr/}"
    done
    cat >"$bundle/lib/pkgconfig/$1.pc" <<END
Name: $1
Description: bundled
Version: $(pkg-config --modversion "$1")
Cflags:$cflags
Libs: -L\${pcfiledir}/.. $flag
END
}

dev_bundle() {
    has_program dpkg >/dev/null || die "a bundle is made of Debian packages; use Debian or Ubuntu"
    require "${c_test_needs[@]}" 'dpf-source has_file /usr/share/dpf'
    rm -rf "$bundle"
    mkdir -p "$bundle/bin" "$bundle/lib/pkgconfig"
    bundle_program pkg-config
    bundle_program ninja
    local package
    for package in opencl-c-headers ladspa-sdk lv2-dev libserd-dev libnetcdf-dev \
        libcap-dev libssl-dev; do
        bundle_headers "$package"
    done
    # The headers of libwebsockets include those of OpenSSL, some of which go by the architecture.
    cp -rL "/usr/include/$(cc -print-multiarch)/openssl" "$bundle/include"
    bundle_library serd-0
    cp -rL /usr/share/dpf/distrho/src/{clap,travesty} "$bundle/include"
    local need probe subject
    for need in "${c_test_needs[@]}"; do
        read -r package probe subject <<<"$need"
        if [[ $probe == has_library ]]; then
            bundle_headers "$package"
            bundle_library "$subject"
        fi
    done
    say "made $bundle ($(du -sh "$bundle" | cut -f1)); copy it along with the source tree"
}

use_bundle() {
    export PATH=$PATH:$bundle/bin
    export PKG_CONFIG_PATH=$bundle/lib/pkgconfig
    export CMAKE_PREFIX_PATH=$bundle
    export C_INCLUDE_PATH=$bundle/include
    export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
