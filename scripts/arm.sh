# Part of ./dev: a build for 64-bit ARM, whose tests run under qemu-user.

arm=$build/test-arm
arm_sysroot=$build/arm-sysroot

arm_needs=(
    'g++-aarch64-linux-gnu has_program aarch64-linux-gnu-g++'
    'qemu-user has_program qemu-aarch64'
)

# The libraries are unpacked, not installed, so the system needs no second architecture.
require_arm() {
    require "${arm_needs[@]}"
    local need package probe packages=()
    for need in "${test_build_needs[@]}"; do
        read -r package probe _ <<<"$need"
        [[ $probe == has_program ]] || packages+=("$package")
    done
    unpack_packages "$arm_sysroot" bookworm arm64 \
        install --download-only --no-install-recommends "${packages[@]}"
    # An absolute link would lead to the system's own file, or to none.
    local link
    while read -rd '' link; do
        ln -sfnr "$arm_sysroot$(readlink "$link")" "$link"
    done < <(find "$arm_sysroot/usr/lib" -lname '/*' -print0)
}

build_for_arm() {
    build_tests "$arm" arm_tests -DWFX_CUDA=OFF "-DCMAKE_SYSROOT=$arm_sysroot" \
        --toolchain "$root/cmake/Arm64Toolchain.cmake"
}
