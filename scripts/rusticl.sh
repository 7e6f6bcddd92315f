# Part of ./dev: Debian 13's Rusticl, Mesa's OpenCL driver, with no change to the system.

rusticl=$build/rusticl

# Unpacks the driver and all that it needs, the C library too.
require_rusticl() {
    unpack_packages "$rusticl" trixie native \
        install --download-only --no-install-recommends mesa-opencl-icd
}

# with_rusticl COMMAND...: Rusticl is the command's only OpenCL driver. It looks for its files under
# /usr, so the command gets mounts of its own. Root needs no user namespace for that.
with_rusticl() {
    local own_mounts=(unshare --mount)
    ((EUID == 0)) || own_mounts+=(--map-root-user)
    # shellcheck disable=SC2016 # the inner shell expands these
    OCL_ICD_VENDORS=$rusticl/etc/OpenCL/vendors/rusticl.icd MESA_SHADER_CACHE_DIR=$rusticl/cache \
        "${own_mounts[@]}" sh -c \
        'mount -t overlay overlay -o "lowerdir=$0/usr:/usr" /usr && exec "$@"' "$rusticl" "$@"
}
