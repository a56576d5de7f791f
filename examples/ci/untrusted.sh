#!/bin/sh
# Runs a command on an untrusted checkout, and keeps its receipts.
# Usage: untrusted.sh CHECKOUT RECEIPTS COMMAND [ARGUMENT...]
# Take this script and its policy from your own branch, never from the checkout.
set -eu
policy=$(dirname "$(realpath "$0")")/untrusted.toml
checkout=$1 receipts=$2
shift 2

# A new state folder, so that no cache or approval passes from one job to the next.
XDG_STATE_HOME=$(mktemp -d)
export XDG_STATE_HOME

status=0
(cd "$checkout" && linde run --policy "$policy" --no-repo-policy -- "$@" </dev/null) || status=$?
linde log --json >"$receipts"
linde verify >&2
exit "$status"
