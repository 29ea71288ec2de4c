# shellcheck shell=sh
# drift.sh SCOPE: prints how the workspace differs from its commit. See list_drift.
. ./common.sh
. ./changes.sh

list_drift "$1"
