# shellcheck shell=bash
# Completion for bash. It reads piggy's own help, so it knows whatever this piggy does.
_piggy() {
  local words word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>&1 | grep -oE -- '--[a-z][a-z0-9-]+' | sort -u)
  elif [[ $before == --codec ]]; then
    words='gzip lzo lzma xz lz4 zstd armz none'
  else
    return 0
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _piggy piggy
