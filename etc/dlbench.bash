# shellcheck shell=bash
# Bash completion for dlbench. Commands, flags and values come from its own table of options.

_dlbench() {
    local program=${1%-runner} word=$2 option=$3 command=${COMP_WORDS[1]} words=
    # Bash splits --option=value at the sign.
    [[ $word != = ]] || word=
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $program == "$1" ]] || command=run
    if [[ $program == "$1" ]] && ((COMP_CWORD == 1)); then
        words=$("$program" complete)
    elif [[ $word == -* ]]; then
        words=$("$program" complete -- "$command")
    elif [[ $option == --* ]]; then
        words=$("$program" complete -- "$command" "${option#--}")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}

complete -o default -F _dlbench dlbench dlbench-runner
