# shellcheck shell=bash
# Bash completion for seriesfs. Commands, options and the kind of each argument come from --help.

# Offers those lines of standard input that start with the word being typed.
_seriesfs_offer() {
    local word
    while IFS= read -r word; do
        [[ $word == "$typed"* ]] && COMPREPLY+=("$(printf %q "$word")")
    done
}

_seriesfs_arguments() {
    local -a kinds arguments=()
    local i word
    read -ra kinds < <(sed -n '2s/.*\[OPTION[^ ]* //p' <<<"$help")
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]] || grep -qE -- "^  (-., )?${word}(, --[a-z-]+)?=" <<<"$help" 2>/dev/null; then
            [[ ${COMP_WORDS[i + 1]} == = ]] || ((i++)) # past the option's value
        elif [[ $word != -?* ]]; then
            arguments+=("${word/#\~/$HOME}")
        fi
    done

    local kind=${kinds[${#arguments[@]}]-}
    [[ -z $kind && ${kinds[*]} == *... ]] && kind=${kinds[-1]}
    case $kind in
    DATASET* | '[DATASET'* | *'[@VERSION]')
        "$program" ls "${arguments[0]}" | sed '/^README.txt$/d; /^status.csv$/d; s|/$||'
        ;;
    VERSION)
        for word in versions tags; do
            "$program" ls "${arguments[0]}" "${arguments[1]}/$word" | sed 's| -> .*||; s|/$||'
        done
        ;;
    esac 2>/dev/null
}

_seriesfs() {
    local program=$1 typed=${2#=} previous=$3 help
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _seriesfs_offer < <("$program" --help | sed -n 's/^  \([a-z]*\)   *[A-Z].*/\1/p')
        return
    fi

    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    case $previous:$typed in
    --mode:*) _seriesfs_offer < <(printf '%s\n' update merge insert new replace delete) ;;
    --method:*) _seriesfs_offer < <(printf '%s\n' overwrite append mirror) ;;
    *:-*) _seriesfs_offer < <(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help") ;;
    *) _seriesfs_offer < <(_seriesfs_arguments) ;;
    esac
}

complete -o default -F _seriesfs seriesfs
