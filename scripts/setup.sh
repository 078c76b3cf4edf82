#!/bin/sh
# Makes a clone ready to run: dependencies, tmux and the build. It does only what is missing.
set -eu
cd "$(dirname "$0")/.."

if [ ! -f node_modules/.package-lock.json ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
  echo "Installing dependencies." >&2
  npm ci --include=dev --ignore-scripts >&2
fi

if ! command -v tmux >/dev/null; then
  if command -v apt-get >/dev/null; then
    echo "tmux is missing: installing it with apt." >&2
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq >&2
    $as_root apt-get install -y -qq tmux >&2
  elif command -v brew >/dev/null; then
    echo "tmux is missing: installing it with brew." >&2
    brew install tmux >&2
  else
    echo "tmux is missing, and there is neither apt nor brew. Install tmux 3.2 or later." >&2
    exit 2
  fi
fi

if [ ! -f dist/main.cache ] || [ -n "$(find src scripts/build scripts/build.mjs package.json -newer dist/main.cjs | head -n 1)" ]; then
  echo "Building tea." >&2
  node scripts/build.mjs
fi
