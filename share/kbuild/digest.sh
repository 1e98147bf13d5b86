#!/bin/sh
# digest.sh PROGRAM [WORD...]
#
# Prints a digest of the program and of each file that a word names, alone or as in --hook=FILE.
set -eu

digest_if_file() {
  if [ -f "$1" ]; then sha256sum <"$1"; fi
}

{
  digest_if_file "$(command -v "$1")"
  shift
  is_output=false
  for word; do
    case $word in
      --stub-elf=*) ;;
      --*=*) digest_if_file "${word#*=}" ;;
      *) $is_output || digest_if_file "$word" ;;
    esac
    if [ "$word" = --stub-elf ]; then is_output=true; else is_output=false; fi
  done
} | sha256sum | cut -c 1-16
