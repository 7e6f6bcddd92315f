#!/usr/bin/env bash
# manual.sh PROGRAM OUT: writes the man page, from warpfx.1.in and the program's own help.
set -euo pipefail
shopt -s inherit_errexit

program=$1
# The builder's own presets and plugins do not belong in the manual.
export XDG_CONFIG_HOME=/dev/null XDG_DATA_HOME=/dev/null XDG_DATA_DIRS=/dev/null
export WARPFX_PLUGIN_PATH=/dev/null LC_ALL=C

# The program's output, as text that roff leaves alone.
ask() {
    "$program" "$@" | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/" -e "s/'/\\\\(aq/g"
}

commands() {
    "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p'
}

title() {
    echo ".TH WARPFX 1 \"\" \"$("$program" --version)\" \"User Commands\""
}

synopsis() {
    local command
    for command in $(commands); do
        ask "$command" --help | sed -n 's/^Usage: \(warpfx [^ ]*\)\(.*\)/\\fB\1\\fR\2\n.br/p'
    done
}

describe_commands() {
    local command
    for command in $(commands); do
        echo ".SS $command"
        ask "$command" --help | awk '
            /^Usage:|^Options:/ || !NF { next }
            /^A CHAIN is/ { while ((getline) > 0 && NF) {}; next }
            /^Example/ { print ".PP\n" $0; example = 1; next }
            example { print ".IP\n.EX\n" substr($0, 3) "\n.EE"; next }
            match($0, /^  \\-\\-[^ ]+( [^ ]+)?/) {
                print ".TP\n\\fB" $1 "\\fR" substr($0, length($1) + 3, RLENGTH - length($1) - 2)
                $0 = substr($0, RLENGTH + 1)
            }
            /^                   +/ { print ".br" }
            { sub(/^ +/, ""); print }'
    done
}

# Rows of a table of keys: the key, what it takes, its default and its meaning.
keys() {
    awk -F '  +' 'NF == 4 { print ".TP\n\\fB" $1 "\\fR\n" $4 "\n.br\n" $2 " (default: " $3 ")" }'
}

effects() {
    local effect summary
    echo "Every effect and group takes these keys. Reverbs and delays have other default levels."
    ask info gain | sed '1,/^HOST KEY/d' | keys
    ask list effects | tail -n +2 | while read -r effect summary; do
        printf '.SS %s\n%s.\n' "$effect" "$summary"
        ask info "${effect//\\/}" | sed -n '/^KEY/,/^$/{/^KEY/!p}' | keys
    done
}

presets() {
    ask list presets | sed -e 1d -e 's/^\([^ ]*\) */.TP\n.B \1\n/'
}

while IFS= read -r line; do
    case $line in
    @TITLE@) title ;;
    @SYNOPSIS@) synopsis ;;
    @CHAIN@) ask --help | sed -n '/^A CHAIN is/,/^$/{/./p}' ;;
    @COMMANDS@) describe_commands ;;
    @EFFECTS@) effects ;;
    @PRESETS@) presets ;;
    *) printf '%s\n' "$line" ;;
    esac
done < <(tail -n +2 "$(dirname "$0")/warpfx.1.in") >"$2"
