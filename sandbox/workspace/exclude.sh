# shellcheck shell=sh
# exclude.sh SCOPE: makes the workspace's git ignore the input `exclude`, then prints as drift.sh does.
. ./common.sh
. ./changes.sh

cat "$RELAY_INPUT/exclude" >.git/info/exclude
list_drift "$1"
