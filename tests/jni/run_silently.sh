#!/bin/sh
# Usage: run_silently.sh RUNNER SUITE
# -Xcheck:jni only prints its warnings, so any line but the runner's PASS lines is a failure.
output=$("$@" 2>&1)
status=$?
printf '%s\n' "$output"
[ "$status" = 0 ] && ! printf '%s\n' "$output" | grep -qv '^PASS '
