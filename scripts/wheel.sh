# Part of ./dev: the Python package's wheel, and the environments that it and its benchmark need.

# require_venv NAME PACKAGES...: prints the Python of build/NAME, which has those from PyPI.
require_venv() {
    local folder=$build/$1
    if [[ ! -f $folder/installed || $(<"$folder/installed") != "${*:2}" ]]; then
        require "${venv_needs[@]}"
        say "installing ${*:2} in $folder"
        { "$python" -m venv --clear "$folder" && "$folder/bin/pip" install --quiet "${@:2}"; } >&2 ||
            die "could not install them with pip"
        echo "${*:2}" >"$folder/installed"
    fi
    echo "$folder/bin/python"
}

# dev_wheel [SOURCE]: of the checkout, or of anything else that pip can build, such as a git URL.
dev_wheel() {
    (($# <= 1)) || wrong_usage "wheel takes one source, or none for this checkout"
    has_program dpkg >/dev/null || die "a wheel is built on Debian or Ubuntu; see docs/python.md"
    require "${build_needs[@]}"
    local tools folder=$build/wheel
    tools=$(require_venv wheel-tools 'auditwheel>=6.3' patchelf wheel)
    rm -rf "$folder"
    say "building the wheel"
    "$tools" -m pip wheel --quiet --no-deps --wheel-dir "$folder/bare" "${1:-$root}" >&2
    "$tools" "$root/packaging/wheel/repair.py" "$folder"/bare/*.whl "$folder"
    rm -r "$folder/bare"
}
