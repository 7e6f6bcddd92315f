# Completion for warpfx. It asks the program for commands, options, effects, keys and presets.
# shellcheck shell=bash
# The functions share the locals of _warpfx: program, command, help, typed, option and key.

_warpfx_ask() {
    "$program" "$@" 2>/dev/null
}

# The first column of `warpfx list TOPIC`.
_warpfx_names() {
    _warpfx_ask list "$1" | awk -F '  +' 'NR > 1 && $1 != "" { print $1 }'
}

# Offers the lines of its input that fit. compgen -W would run what a preset's name holds.
_warpfx_offer() {
    local line
    while IFS= read -r line; do
        [[ $line && $line == "$typed"* ]] && COMPREPLY+=("$line")
    done
}

_warpfx_offer_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
}

# Offers the single words of a phrase such as "0 to 60 s, full or none (default full)".
_warpfx_offer_choices() {
    _warpfx_offer < <(sed -E 's/^ +| \(default.*//g; s/,? or |, /\n/g' <<<"$1" | grep -v ' ')
}

# Prints an option's placeholder and then what it accepts; nothing if it takes no value.
_warpfx_option() {
    awk -v name="$1" 'found { if (/^    /) print; exit }
        $1 == name && index($0, "  " name " " $2) == 1 { print $2; found = 1 }' <<<"$help"
}

_warpfx_option_value() {
    local placeholder accepts
    { read -r placeholder && read -r accepts; } < <(_warpfx_option "$1")
    # The name of a bus is the user's own, and comes before its file.
    [[ $placeholder != NAME=FILE || $option && $key ]] || return 0
    _warpfx_offer_choices "$accepts"
    [[ $1 != *preset ]] || _warpfx_offer < <(_warpfx_names presets)
    [[ $1 != *preset && $placeholder != *@(FILE|DIR|FOLDER)* ]] || _warpfx_offer_files
}

# Prints an effect's keys, each with a tab and what it takes. A plugin's own are left out, since
# learning them would run its code.
_warpfx_keys() {
    local first='^HOST KEY ' effect=gain
    case $1 in
    group) ;;
    lv2) printf 'uri\ta URI\n' ;;
    ladspa) printf 'file\ta file\nlabel\ta label\n' ;;
    plugin | clap | vst3) printf 'file\ta file\n' ;;
    *) first='^(HOST )?KEY ' effect=$1 ;;
    esac
    _warpfx_ask info "$effect" | awk -F '  +' -v first="$first" \
        '$0 ~ first { table = 1; next }
        table && NF > 1 { printf "%s%s", ($1 == "" ? " " : row $1 "\t"), $2; row = "\n" }
        END { print "" }'
}

# _warpfx_chain EFFECT [KEY]: the value of that key, or else the next word of a chain.
_warpfx_chain() {
    local keys='' takes
    [[ ! $1 ]] || keys=$(_warpfx_keys "$1")
    if [[ $2 ]]; then
        takes=$(awk -F '\t' -v key="$2" '$1 == key { print $2 }' <<<"$keys")
        _warpfx_offer_choices "$takes"
        [[ $takes && $takes != *file* ]] || _warpfx_offer_files
        return
    fi
    _warpfx_offer < <(awk -F '\t' 'NF { print $1 "=" }' <<<"$keys")
    _warpfx_offer < <(_warpfx_names effects && printf '%s\n' group end plugin lv2 ladspa clap vst3)
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}

# _warpfx_operand KEY OPERANDS...: follows the command's usage, as in "IN OUT [CHAIN]".
_warpfx_operand() {
    local key=$1 usage slot word effect=''
    shift
    read -ra usage < <(sed -n "s/^Usage: warpfx $command//p" <<<"$help" |
        sed -E 's/ \[OPTIONS\]| --[a-z-]+ [^ ]+//g')
    for slot in "${usage[@]}"; do
        [[ $# == 0 || $slot == *@(CHAIN|...)* ]] && break
        shift
        slot=''
    done
    case $slot in
    '') ;;
    *CHAIN*)
        for word; do
            [[ $word == *=* ]] || effect=$word
        done
        _warpfx_chain "$effect" "$key"
        ;;
    *WORD*) ;;
    KIND) _warpfx_offer_choices "$(sed -n '1s/^List \(.*\)\.$/\1/p' <<<"$help")" ;;
    *)
        [[ $slot != *EFFECT* ]] || _warpfx_offer < <(_warpfx_names effects)
        [[ $slot != *PRESET* ]] || _warpfx_offer < <(_warpfx_names presets)
        _warpfx_offer_files
        ;;
    esac
}

_warpfx() {
    local program=${1/#\~/$HOME} command='' help typed words word commands key='' option=''
    local operands=()
    COMPREPLY=()
    # Bash splits COMP_WORDS at each =. The added letter keeps an empty last word.
    # shellcheck disable=SC2162 # a backslash is to keep its space in the word
    read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
    typed=${words[-1]%x}
    words=("${words[@]:1:${#words[@]}-2}")
    [[ $typed != *=* ]] || key=${typed%%=*} typed=${typed#*=}

    commands=$(_warpfx_ask --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p')
    for word in "${words[@]}"; do
        [[ $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]] && command=$word && break
    done
    if [[ ! $command ]]; then
        _warpfx_offer <<<"$commands"$'\n--help\n--version'
        return 0
    fi

    help=$(_warpfx_ask "$command" --help)
    for word in "${words[@]}"; do
        if [[ $option ]]; then
            option=''
        elif [[ $word != --* ]]; then
            operands+=("$word")
        elif [[ $(_warpfx_option "$word") ]]; then
            option=$word
        fi
    done
    if [[ $option || $key == --* ]]; then
        _warpfx_option_value "${option:-$key}"
    elif [[ ! $key && $typed == -* ]]; then
        _warpfx_offer < <(awk '/^  --/ { print $1 }' <<<"$help")
    else
        _warpfx_operand "$key" "${operands[@]:1}"
    fi
    return 0
}

complete -F _warpfx warpfx
