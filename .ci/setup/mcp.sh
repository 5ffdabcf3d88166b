#!/bin/sh
# The MCP conformance suite needs Node 22, so it is kept apart from our own dependencies.
set -eu
folder="$(dirname "$0")/../../.cache/conformance"
[ -e "$folder/installed" ] && exit 0
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund \
  @modelcontextprotocol/conformance@0.1.16 "node-linux-$(node -p process.arch)@22.24.0"
touch "$folder/installed"
