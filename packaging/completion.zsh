#compdef tracelite
# Completion of tracelite for zsh. The program knows what may come next.

local program=${(Q)words[1]} expl
local -a answer offers
answer=("${(@f)$(${program/#\~\//$HOME/} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" \
    2>/dev/null)}")
compset -P 1 '--[^=]##='

case $answer[1] in
words)
    # _describe wants WORD:DESCRIPTION.
    offers=(${${answer[2,-1]}/$'\t'/:})
    if [[ ${offers[1]%%:*} == *= ]]; then
        _describe parameter offers -S ''
    else
        _describe word offers
    fi
    ;;
folders) _files -/ ;;
*) _files ;;
esac
