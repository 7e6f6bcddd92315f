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

bundle_headers() {
    local path
    while read -r path; do
        [[ $path != /usr/include/* || ! -f $path ]] ||
            install -D -m 644 "$path" "$bundle/${path#/usr/}"
    done <<<"$(dpkg --listfiles "$1")"
}

bundle_library() {
    local flag file soname
    read -r flag _ < <(pkg-config --libs-only-l "$1")
    file=$(cc "-print-file-name=lib${flag#-l}.so")
    soname=$(objdump -p "$file" | awk '$1 == "SONAME" { print $2 }')
    cp -L "$file" "$bundle/lib/$soname"
    ln -s "$soname" "$bundle/lib/lib${flag#-l}.so"
    bundle_dependencies "$file"
    cat >"$bundle/lib/pkgconfig/$1.pc" <<END
Name: $1
Description: bundled
Version: $(pkg-config --modversion "$1")
Cflags: -I\${pcfiledir}/../../include
Libs: -L\${pcfiledir}/.. $flag
END
}

dev_bundle() {
    has_program dpkg >/dev/null || die "a bundle is made of Debian packages; use Debian or Ubuntu"
    require "${c_test_needs[@]}"
    rm -rf "$bundle"
    mkdir -p "$bundle/bin" "$bundle/lib/pkgconfig"
    bundle_program pkg-config
    bundle_program ninja
    local package
    for package in opencl-c-headers ladspa-sdk lv2-dev libserd-dev; do
        bundle_headers "$package"
    done
    bundle_library serd-0
    cp -rL /usr/share/dpf "$bundle/dpf"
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
    export CMAKE_INCLUDE_PATH=$bundle/dpf:$bundle/dpf/distrho/src
    export C_INCLUDE_PATH=$bundle/include
    export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
