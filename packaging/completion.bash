# shellcheck shell=bash
# Completion for kinfill. Options come from the program's own help.

_kinfill() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=''
  # In --option=value, bash makes a word of the equals sign.
  [[ $word != = ]] || word=''
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  case $before in
    --weights) choices='uniform distance' ;;
    --scale) choices='none standard minmax robust' ;;
    --aggregate) choices='mean median' ;;
    --method) choices='knn mean median most-frequent constant' ;;
    --decimal) choices='point comma' ;;
    --isa) choices='avx512 avx2 sse4 portable' ;;
    --type) choices='float64 float32' ;;
    *)
      if ((COMP_CWORD == 1)); then
        choices='impute inspect tune generate --help --version'
      elif [[ $word == -* ]]; then
        choices=$("${1/#\~/$HOME}" "${COMP_WORDS[1]}" --help 2>/dev/null |
          sed -nE 's/^  (-. \[ )?(--[a-z-]+).*/\2/p')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _kinfill kinfill
