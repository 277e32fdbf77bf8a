#!/usr/bin/env bash
# Usage: linkage_test.sh NM LIBRARY...
# Each instruction set may share only its table with other code. Were it to share a function, the
# linker could pick that copy for callers on a machine that cannot run it.
set -euo pipefail

nm=$1
shift
for library in "$@"; do
  shared=$("$nm" --demangle --defined-only --extern-only "$library" | grep -E '^[0-9a-f]+ ' | cut -d' ' -f3-)
  if [[ ! $shared =~ ^ferrule::cpu::kernels::k[A-Za-z0-9]+$ ]]; then
    printf '%s must share its table alone, but shares:\n%s\n' "$library" "$shared" >&2
    exit 1
  fi
done
