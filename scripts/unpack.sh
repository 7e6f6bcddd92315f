# Part of ./dev: packages of other Debian suites and architectures, with no change to the system.

# Prints the address of the system's own mirror.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk '$1 == "bookworm" { mirror = $2 } END { print mirror; exit !mirror }' ||
        die "the extended tests need Debian 12, whose programs they compare with; run ./dev test"
}

# unpack_packages FOLDER 'SUITES' ARCHITECTURE APT_WORDS...: unpacks what apt-get downloads for those
# words. It does nothing a second time.
unpack_packages() {
    local folder=$1 architecture=$3 mirror suite package
    [[ $architecture != native ]] || architecture=$(dpkg --print-architecture)
    [[ ! -f $folder/unpacked ]] || return 0
    mirror=$(debian_mirror)

    say "unpacking packages of $2 in $folder"
    rm -rf "$folder"
    mkdir -p "$folder"/apt/{lists,archives}/partial
    touch "$folder/apt/status"
    for suite in $2; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$folder/apt/sources.list"
    local apt=(apt-get -qq -o "Dir::State=$folder/apt" -o "Dir::Cache=$folder/apt"
        -o "Dir::State::Status=$folder/apt/status" -o Dir::Etc::SourceParts=-
        -o "Dir::Etc::SourceList=$folder/apt/sources.list" -o "APT::Sandbox::User=$(id -un)"
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    "${apt[@]}" update
    (cd "$folder/apt/archives" && "${apt[@]}" "${@:4}")
    for package in "$folder"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    rm -r "$folder/apt"
    touch "$folder/unpacked"
}

# PipeWire 1.4 and WirePlumber 0.5. They share their other libraries with the system's PipeWire.
require_new_pipewire() {
    local packages=(pipewire pipewire-bin pipewire-jack libpipewire-0.3-{0,common,modules}
        libspa-0.2-modules wireplumber libwireplumber-0.5-0)
    unpack_packages "$build/pipewire" 'bookworm bookworm-backports' native download liblua5.4-0 \
        "${packages[@]/%//bookworm-backports}"
}

# Debian 12 has no CLAP or VST3 plugins. Most of Debian 13's need its C and C++ libraries too.
require_other_plugins() {
    unpack_packages "$build/plugins" trixie native download \
        {dragonfly-reverb,lsp-plugins}-{clap,vst3} vst3sdk-plugins libc6 libstdc++6
}
