# shellcheck shell=bash
# What piggy-kernel-hook owes to UEFI and Secure Boot. A new image cannot keep a signature, and a
# machine that wants one does not boot without it. So the user must say what is to happen.

# Sets three variables for the functions below, and adds the rest, which are piggy's, to `options`.
take_signing_options() {
  sign_key='' sign_cert='' drops_signature=''
  while (($# > 0)); do
    case $1 in
      --drop-signature) drops_signature=yes ;;
      --sign-key) shift && sign_key=${1-} ;;
      --sign-cert) shift && sign_cert=${1-} ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  [[ ${sign_key:+given} == "${sign_cert:+given}" ]] && return
  say "--sign-key FILE and --sign-cert FILE go together"
  return 1
}

# The variable's file holds four bytes of attributes, and then the value.
enforces_secure_boot() {
  local file=${DPKG_ROOT-}/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
  [[ -r $file && $(od -An -tu1 "$file") == *' 1' ]]
}

# may_replace PIGGY ORIGINAL IMAGE
may_replace() {
  local image=$3
  # GRUB checks the first of these, and kexec the second. sbsign makes neither.
  if [[ -e $image.sig ]] || cmp -s <(tail -c 28 "$2") <(echo '~Module signature appended~'); then
    [[ $drops_signature ]] ||
      stays "$image" "it has a signature that cannot be renewed; --drop-signature gives it up" ||
      return
  fi
  [[ $sign_key ]] && return
  if enforces_secure_boot; then
    stays "$image" "Secure Boot is on; give --sign-key and --sign-cert of a key that it trusts"
  elif [[ ! $drops_signature ]] && has_fact "$1" "$2" signed true; then
    stays "$image" "it is signed for Secure Boot; give --sign-key and --sign-cert, or --drop-signature"
  fi
}

has_efi_entry() { cmp -s -n 2 "$1" <(printf MZ); }

boots_by_uefi() { [[ -d ${DPKG_ROOT-}/sys/firmware/efi || -d ${DPKG_ROOT-}/boot/efi ]]; }

# fit_for_uefi ORIGINAL NEW IMAGE
fit_for_uefi() {
  local new=$2 image=$3
  has_efi_entry "$1" || return 0
  if ! has_efi_entry "$new"; then
    [[ $sign_key ]] || boots_by_uefi || return 0
    stays "$image" "the new image has no entry for UEFI, and this machine needs one"
  elif [[ $sign_key ]]; then
    sbsign --key "$sign_key" --cert "$sign_cert" --output "$new.signed" "$new" >"$new.log" 2>&1 &&
      sbverify --cert "$sign_cert" "$new.signed" >>"$new.log" 2>&1 && mv "$new.signed" "$new" &&
      return
    cat "$new.log" >&2
    stays "$image" "sbsign, of the package sbsigntool, could not sign the new image"
  fi
}
