#!/bin/sh
# Usage: linkage_test.sh NM LIBRARY
# The jar's library exports one symbol, and asks for nothing but glibc 2.28.
set -eu
nm=$1
library=$2

expect() {
  [ "$2" = "$3" ] && return
  printf '%s: expected "%s", found:\n%s\n' "$1" "$2" "$3"
  exit 1
}

expect "exports" JNI_OnLoad "$("$nm" --dynamic --defined-only "$library" | awk '{ print $3 }')"
expect "imports that glibc 2.28 lacks" "" "$("$nm" --dynamic --with-symbol-versions "$library" |
  awk '$1 == "U" && $2 !~ /@GLIBC_2\.(1?[0-9]|2[0-8])(\.[0-9]+)?$/')"
expect "libraries beyond glibc's" "" "$(ldd "$library" |
  grep -Ev '(linux-vdso|ld-linux[^ ]*|lib(c|m|dl|rt|pthread))\.so')"
