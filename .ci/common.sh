# shellcheck shell=bash
# What .ci/run and .ci/full share: steps that add to one count.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
failed=0

# step NAME COMMAND...
step() {
  echo "=== $1 (at $SECONDS s)"
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    echo "FAILED: $1"
    failed=$((failed + 1))
  fi
}

# test_step NAME BAZEL_TEST_ARGUMENTS...: counts each test case, and a skipped one as failed.
test_step() {
  local events=$scratch/events.json status good bad python
  echo "=== $1 (at $SECONDS s)"
  rm -f "$events"
  ./bazelw test "${@:2}" --keep_going --noshow_progress --build_event_json_file="$events"
  status=$?
  python=$(tools/conda/environment.sh bazel)/bin/python3
  read -r good bad < <("$python" tools/ci/count_tests.py "$events")
  # A test that does not build has no cases to count.
  if ((${bad:=1} == 0 && (status != 0 || good == 0))); then bad=1; fi
  ((bad == 0)) || echo "FAILED: $1"
  passed=$((passed + ${good:-0}))
  failed=$((failed + bad))
}

finish() {
  ./bazelw shutdown
  echo "=== Done (at $SECONDS s)"
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
