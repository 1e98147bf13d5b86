# shellcheck shell=bash
# The file of piggy-kernel-hook's options. Each starts with --, and its value is all that follows up
# to the next one or the end of the line. So a name with spaces needs no quotes, and nothing is run.

settings=${DPKG_ROOT-}/etc/piggy/kernel-options

# Sets the array `options`.
read_settings() {
  local name value
  options=()
  [[ -f $settings ]] || return 0
  while read -r name value; do
    [[ $value =~ ^\"(.*)\"$ || $value =~ ^\'(.*)\'$ ]] && value=${BASH_REMATCH[1]}
    options+=(${name:+"$name"} ${value:+"$value"})
  done < <(sed -E -e '1s/^\xef\xbb\xbf//; s/\r//g; s/(^|\s)#.*//; s/\s+--/\n--/g' "$settings" |
    sed -E 's/^\s*(--[a-z-]+)=/\1 /' && echo)
}

# Sets `options` from a command line. Files get their full paths, since dpkg runs hooks elsewhere.
take_options() {
  local word
  options=()
  for word in "$@"; do
    if [[ $word == --*=* ]]; then options+=("${word%%=*}" "${word#*=}"); else options+=("$word"); fi
    if ((${#options[@]} > 1)) && [[ ${options[-2]} =~ ^--(hook|dtb|initrd|kconfig|sign-key|sign-cert)$ ]]; then
      [[ -f ${options[-1]} ]] || { say "${options[-2]}: there is no file ${options[-1]}"; return 1; }
      options[-1]=$(realpath -s -- "${options[-1]}")
    fi
    if [[ ${options[0]} != --* || ${options[-1]} =~ [[:space:]](#|--)|[[:cntrl:]] ]]; then
      say "\"${options[-1]}\" cannot be kept as an option; see piggy-kernel-hook --help"
      return 1
    fi
  done
}

write_settings() {
  local word text='# Options of piggy zimage for each kernel. To apply a change: piggy-kernel-hook on'
  for word in "${options[@]}"; do
    if [[ $word == --* ]]; then text+=$'\n'$word; else text+=" $word"; fi
  done
  mkdir -p "${settings%/*}" && printf '%s\n' "$text" >"$settings.new" && mv "$settings"{.new,}
}
