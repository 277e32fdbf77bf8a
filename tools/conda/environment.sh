#!/usr/bin/env bash
# Usage: environment.sh NAME
# Installs environments/NAME.txt into the cache unless it is there, and prints its folder.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=tools/conda/common.sh
source "$here/common.sh"

name=${1:?usage: environment.sh NAME}
list=$here/environments/$name.txt
[[ -f $list ]] || fail "there is no environment \"$name\" in $here/environments."
mapfile -t arguments < <(grep -Ev '^(#|$)' "$list")
digest=$(printf '%s\n' "${arguments[@]}" | sha256sum)
cache=$(cache_folder)
prefix=$cache/environments/$name-${digest:0:12}
stamp=$prefix/.complete

# conda-forge's GCC writes its own folder into the RPATH of all that it links.
drop_compiler_rpath() {
  local specs
  for specs in "$prefix"/lib/gcc/*/*/specs; do
    if [[ -f $specs ]]; then sed -i 's/%{!static:-rpath [^}]*}//' "$specs"; fi
  done
}

install_environment() {
  local client log
  client=$(find_conda_client) || fail "found no micromamba, mamba or conda to install \"$name\" with."
  echo "ferrule: installing \"$name\" from conda-forge into $prefix" >&2
  # Whatever is here has no stamp, so it was interrupted.
  rm -rf "$prefix"
  # The clients' own --quiet also hides why they failed.
  if ! log=$("$client" create --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "${arguments[@]}" 2>&1 </dev/null); then
    tail -n 20 <<<"$log" >&2
    fail "could not install \"$name\"; the reason is above." "Run the same command to try again."
  fi
  drop_compiler_rpath
  touch "$stamp"
}

if [[ ! -f $stamp ]]; then
  mkdir -p "$cache/environments"
  # One lock for all, since the clients share a package cache.
  exec 9>"$cache/environments/.lock"
  flock 9
  [[ -f $stamp ]] || install_environment
fi
echo "$prefix"
