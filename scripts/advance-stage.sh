#!/bin/sh
# Usage: advance-stage.sh [-r ROOT] [-p PATH] [--to STATE] [--validate] [--force]
exec node "$(dirname "$0")/../dist/tea.cjs" req advance "$@"
