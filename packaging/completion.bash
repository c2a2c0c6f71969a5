# shellcheck shell=bash
# Completion for kinfill. Options, and the choices for those of the method, come from the program.

_kinfill() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=''
  local program=${1/#\~/$HOME}
  # In --option=value, bash makes a word of the equals sign.
  [[ $word != = ]] || word=''
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  case $before in
    --*decimal) choices='point comma' ;;
    --isa) choices='avx512 avx2 sse4 portable' ;;
    --type) choices='float64 float32' ;;
    *)
      if ((COMP_CWORD == 1)); then
        choices='impute fit inspect tune generate --help --version'
      elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
          sed -nE 's/^  (-. \[ )?(--[a-z-]+).*/\2/p')
      elif [[ $before == --* ]]; then
        choices=$("$program" --choices "$before" 2>/dev/null)
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _kinfill kinfill
