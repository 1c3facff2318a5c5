# shellcheck shell=bash
# Bash completion for dlbench. Commands and options come from its own --help.

_dlbench_values() {
    case $1 in
    --workload) echo all && "$2" list --size small | awk 'NR > 1 { print $1, $2 }' ;;
    --placement) echo compact scatter socket numa l3 none ;;
    --numa) echo local bind interleave preferred hbm remote none ;;
    --scenario) echo offline single-stream server ;;
    --size) echo full small ;;
    --smt) echo off on ;;
    --format) echo text json csv markdown html ;;
    esac
}

_dlbench() {
    local word=$2 option=$3 words command=("$1")
    # Bash splits --option=value at the sign.
    [[ $word != = ]] || word=
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $1 == *dlbench-runner ]] || command+=("${COMP_WORDS[1]}")
    if ((COMP_CWORD < ${#command[@]})); then
        words=$("$1" --help | awk '/^  [a-z]+  / { print $1 }')
    elif [[ $word == -* ]]; then
        words=$("${command[@]}" --help 2>/dev/null | grep -oE '^ {2,6}(-., )?--[a-z-]+' | grep -oE -- '--.*')
    else
        words=$(_dlbench_values "$option" "${1%-runner}" 2>/dev/null)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}

complete -o default -F _dlbench dlbench dlbench-runner
