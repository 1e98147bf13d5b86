# shellcheck shell=bash
# Putting piggy's stub on one installed kernel, and taking it off again. For piggy-kernel-hook.
#
# The folder $kept/VERSION holds the original, its checksum, and the checksums of what was made of
# it. A kernel with one of those is ours; any other was put there since, by dpkg or by a signer. All
# of that is on the disk before the kernel is replaced, and that is one rename, so a failure at any
# point leaves a whole kernel and a way back.

kept=${DPKG_ROOT-}/var/lib/piggy/kernels

say() { printf 'piggy-kernel-hook: %s\n' "$*" >&2; }

# Always fails, as the caller is about to.
stays() {
  say "$1 stays as it is: $2"
  return 1
}

# put_file SOURCE TARGET FILE_WITH_THE_MODE
# The copy has a name that no boot loader's search for vmlinuz-* finds.
put_file() {
  local target copy
  target=$(readlink -f "$2") && copy=${target%/*}/.piggy-new || return
  if cp -- "$1" "$copy" && chmod --reference="$3" "$copy" && sync "$copy" &&
    mv -f -- "$copy" "$target"; then
    sync "${target%/*}" || true
  else
    rm -f -- "$copy"
    return 1
  fi
}

checksum() { sha256sum <"$1" | cut -d ' ' -f 1; }

is_listed() { [[ -f $1 ]] && grep -qsxF "$(checksum "$1")" "$2"; }

is_ours() { is_listed "$2" "$kept/$1/made"; }

require_original() {
  is_listed "$kept/$1/vmlinuz" "$kept/$1/original" ||
    stays "$2" "the original, $kept/$1/vmlinuz, is damaged or gone; reinstall the kernel's package"
}

forget() {
  rm -rf -- "${kept:?}/${1:?}"
  rmdir "$kept" "${kept%/*}" 2>/dev/null || true
}

# has_fact PIGGY FILE NAME VALUE
has_fact() { [[ $("$1" info --json "$2" 2>/dev/null) =~ \"$3\":\ *$4 ]]; }

# pack PIGGY ORIGINAL NEW [OPTION...]
pack() {
  local status=0
  "$1" zimage "$2" -o "$3" "${@:4}" >/dev/null 2>"$3.log" || status=$?
  # What carries over from the old stub is no news at each upgrade, and the signature is seen to.
  awk -v all="$status" '/^(note|warning|error):/ { shown = !/^note|Secure Boot/ } all || shown' \
    "$3.log" >&2
  ((status == 0)) && "$1" info "$3" >/dev/null
}

# convert PIGGY WORK_FOLDER VERSION IMAGE [OPTION...]
# Returns 2 if the options may be why the kernel stays, and 1 for any other reason.
convert() {
  local piggy=$1 original=$2/original new=$2/new version=$3 image=$4
  local config=${image%/*}/config-$version options=() before
  take_signing_options "${@:5}" || return 2
  [[ -f $config && " ${options[*]}" != *' --kconfig'* ]] && options+=(--kconfig "$config")
  [[ -f $image ]] || stays "$image" "there is no such file" || return

  before=$(checksum "$image")
  if is_ours "$version" "$image"; then
    require_original "$version" "$image" || return
    cp "$kept/$version/vmlinuz" "$original"
  else
    ! has_fact "$piggy" "$image" stub '"piggy"' ||
      stays "$image" "it has piggy's stub already, and not from this hook" || return
    forget "$version"
    cp "$image" "$original"
  fi || stays "$image" "there is no room to work in $2" || return

  if ! may_replace "$piggy" "$original" "$image"; then
    is_ours "$version" "$image" && restore "$piggy" "$version" "$image"
    return 1
  fi
  pack "$piggy" "$original" "$new" "${options[@]}" ||
    stays "$image" "piggy could not make a new one" || return 2
  fit_for_uefi "$original" "$new" "$image" || return 2
  # Packing takes a while on a board.
  [[ $(checksum "$image") == "$before" ]] || stays "$image" "it was replaced meanwhile" || return
  install_image "$version" "$image" "$original" "$new"
}

keep() {
  local folder=$kept/$1 image=$2 original=$3 new=$4
  mkdir -p "$folder" || return
  if [[ ! -f $folder/original ]]; then
    put_file "$original" "$folder/vmlinuz" "$image" && checksum "$original" >"$folder/original" ||
      return
  fi
  checksum "$new" >>"$folder/made" && sync "$folder"/{original,made,.,..}
}

install_image() {
  local version=$1 image=$2 original=$3 new=$4 cause=''
  if ! keep "$@"; then
    cause="the original could not be kept in $kept"
  elif ! cmp -s "$new" "$image" && ! put_file "$new" "$image" "$image"; then
    cause="the new image, of $(stat -c %s "$new") bytes, could not be written beside it"
  fi
  if [[ $cause ]]; then
    is_ours "$version" "$image" || forget "$version"
    stays "$image" "$cause"
  else
    say "$image has piggy's stub: $(stat -c %s "$new") bytes, from $(stat -c %s "$original")"
  fi
}

restore() {
  local piggy=$1 version=$2 image=$3 original=$kept/$2/vmlinuz
  if is_ours "$version" "$image"; then
    require_original "$version" "$image" || return
    put_file "$original" "$image" "$image" ||
      stays "$image" "$original could not be put back; make room and try again" || return
    say "$image is the original again"
  elif has_fact "$piggy" "$image" stub '"piggy"'; then
    # Someone may have signed it, and the original may not boot here without that.
    stays "$image" "it has been changed since the hook made it; the original is $original"
    return
  fi
  forget "$version"
}
