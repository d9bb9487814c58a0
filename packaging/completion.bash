# Completion of tracelite for bash. The program knows what may come next.

_tracelite() {
    # Readline also cuts at = and :, so join the words that no blank parts.
    local line=${COMP_LINE:0:COMP_POINT} words=() i word
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
            words+=('')
        fi
        line=${line#"${line%%[![:space:]]*}"}
        word=${COMP_WORDS[i]}
        ((i < COMP_CWORD)) || word=$line
        words[-1]+=$word
        line=${line:${#word}}
    done
    words=("${words[@]//[\"\']/}")

    local answer
    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]-files} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
        local typed=${words[-1]}
        [[ $typed != --*=* ]] || typed=${typed#*=}
        # Only the part after Readline's last cut, which is $2, gets replaced.
        local kept=${typed%"$2"}
        for word in "${answer[@]:1}"; do
            word=${word%%$'\t'*}
            [[ $word != "$typed"* ]] || COMPREPLY+=("${word#"$kept"}")
        done
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
        ;;
    esac
}

complete -F _tracelite tracelite
