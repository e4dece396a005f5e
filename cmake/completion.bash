# shellcheck shell=bash
# Bash completion for iloo. The options and their choices are parsed from the output of --help.

_iloo() {
    local program=$1 current=$2 previous=$3 command=() help words
    local commands='learn matrix depth simulate score'
    [[ $COMP_CWORD -gt 1 && " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=("${COMP_WORDS[1]}")
    help=$("${program/#\~/$HOME}" "${command[@]}" --help 2>/dev/null | grep -E '^ +-')
    words=$(grep -F -e " $previous " <<<"$help" | grep -oE '^ +[^ ]+ +[a-z-]+(\|[a-z-]+)+' | awk '{print $2}' | tr '|' ' ')
    if [[ -z $words && $current == -* ]]; then
        words=$(grep -oE '^ +(-., *)?--[a-z-]+' <<<"$help" | grep -oE -e '--[a-z-]+')
    elif [[ $COMP_CWORD -eq 1 ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current"; compgen -f -- "$current")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _iloo iloo
