#!/bin/sh
# frame-as-gzip.sh FILE
#
# Turns FILE into a gzip stream of stored blocks, for which gzip has no option. Whoever expects gzip
# can read it, and a loader only copies the bytes, where a second layer of compression would cost
# the time that a fast codec was chosen to save.
set -eu
file=$1
framed=$file.tmp
trap 'rm -f "$framed"' EXIT

byte() { printf %b "\\0$(printf %o "$1")"; }
halfword() { byte $(($1 & 255)) && byte $(($1 >> 8)); }

full=65535
left=$(wc -c <"$file")
index=0
{
  printf '\037\213\010\000\000\000\000\000\000\003' # deflate, with no name or time, from Unix
  while :; do
    is_last=$((left <= full))
    length=$((is_last ? left : full))
    byte $is_last
    halfword $length
    halfword $((length ^ 65535))
    dd if="$file" bs=$full skip=$index count=1 status=none
    [ $is_last = 0 ] || break
    left=$((left - full))
    index=$((index + 1))
  done
  gzip -1 <"$file" | tail -c 8 # the checksum and the length
} >"$framed"
gzip -t <"$framed"
mv "$framed" "$file"
