#!/bin/sh
# Replaces the committed listing with that of the headers as they are now.
set -eu
cat tools/api_listing/current.txt >"$BUILD_WORKSPACE_DIRECTORY/tools/api_listing/api.txt"
echo "Wrote tools/api_listing/api.txt"
