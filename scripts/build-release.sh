#!/bin/sh
# Builds an earlier commit in a folder of its own, and prints the path of its tea.
set -eu
commit=$1 folder=$2
mkdir -p "$folder"
git -C "$(dirname "$0")/.." archive "$commit" | tar -x -C "$folder"
(cd "$folder" && npm ci --include=dev --ignore-scripts && npm run build) >&2
echo "$folder/dist/tea.cjs"
