#!/bin/sh
# The agents' own command lines, which check what `scopebus install` writes.
set -eu
folder="$(dirname "$0")/../../.cache/agents"
[ -e "$folder/installed" ] && exit 0
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
touch "$folder/installed"
