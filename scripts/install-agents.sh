#!/bin/sh
# Installs the agent CLIs that the tests run into a folder. Give that folder to the tests as TEA_TEST_AGENTS.
set -eu
mkdir -p "${1:?Usage: install-agents.sh FOLDER}"
npm install --prefix "$1" --save-exact --no-audit --no-fund \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
# Its program has the same name as that of the first version.
npm install --prefix "$1/opencode-2" --save-exact --no-audit --no-fund @opencode/cli@2.2.5
