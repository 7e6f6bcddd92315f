# Part of ./dev: the Python package's wheel.

# dev_wheel [SOURCE]: of the checkout, or of anything else that pip can build, such as a git URL.
dev_wheel() {
    (($# <= 1)) || wrong_usage "wheel takes one source, or none for this checkout"
    has_program dpkg >/dev/null || die "a wheel is built on Debian or Ubuntu; see docs/python.md"
    require "${build_needs[@]}"
    require_venv wheel-tools '' 'auditwheel>=6.3' patchelf wheel
    local tools=$build/wheel-tools/bin/python folder=$build/wheel
    rm -rf "$folder"
    say "building the wheel"
    "$tools" -m pip wheel --quiet --no-deps --wheel-dir "$folder/bare" "${1:-$root}" >&2
    "$tools" "$root/packaging/wheel/repair.py" "$folder"/bare/*.whl "$folder"
    rm -r "$folder/bare"
}
