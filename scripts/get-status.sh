#!/bin/sh
# Usage: get-status.sh [-r ROOT] [-p PATH] [--history] [--json]
exec node "$(dirname "$0")/../dist/tea.cjs" req status "$@"
