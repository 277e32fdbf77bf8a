# shellcheck shell=bash
# What bazelw and environment.sh share.

fail() {
  printf 'ferrule: %s\n' "$1" >&2
  shift
  if (($#)); then printf '  %s\n' "$@" >&2; fi
  exit 1
}

# An activated shell may have the client as a function only, and then names the program in a variable.
find_conda_client() {
  local candidate
  for candidate in "${FERRULE_CONDA:-}" micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if type -P "$candidate"; then return; fi
  done
  return 1
}

cache_folder() {
  local folder=${FERRULE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ferrule}
  [[ $folder == /* ]] || folder=$PWD/$folder
  if [[ $folder == *[[:space:]]* ]]; then
    fail "conda-forge's compiler cannot run from \"$folder\", which has a space in it." \
      "Set FERRULE_CACHE to another folder."
  fi
  if ! mkdir -p "$folder" || [[ ! -w $folder ]]; then
    fail "cannot write to $folder." "Set FERRULE_CACHE to another folder."
  fi
  echo "$folder"
}
