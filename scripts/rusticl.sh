# Part of ./dev: Debian 13's Rusticl, Mesa's OpenCL driver, with no change to the system.

rusticl=$build/rusticl

# Unpacks the driver and all that it needs, the C library too, from the system's own Debian mirror.
require_rusticl() {
    [[ ! -f $rusticl/unpacked ]] || return 0
    local mirror package
    # shellcheck disable=SC2016 # apt expands these
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk '$1 ~ /^(bookworm|trixie)$/ { mirror = $2 } END { print mirror }')
    [[ $mirror ]] || die "the tests of Rusticl need Debian 12 or 13"

    say "unpacking Debian 13's Rusticl in $rusticl"
    rm -rf "$rusticl"
    mkdir -p "$rusticl"/apt/{lists,archives}/partial
    touch "$rusticl/apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
        >"$rusticl/apt/sources.list"
    local apt=(apt-get -qq -o "Dir::State=$rusticl/apt" -o "Dir::Cache=$rusticl/apt"
        -o "Dir::State::Status=$rusticl/apt/status" -o Dir::Etc::SourceParts=-
        -o "Dir::Etc::SourceList=$rusticl/apt/sources.list" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends mesa-opencl-icd
    for package in "$rusticl"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$rusticl"
    done
    rm -r "$rusticl/apt"
    touch "$rusticl/unpacked"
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
