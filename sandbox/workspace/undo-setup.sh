# shellcheck shell=sh
# undo-setup.sh COMMIT: takes back what setup did to tracked files and to git. Prints one section: what setup added.
. ./common.sh

rm -rf .git/hooks .git/info .git/refs .git/packed-refs .git/logs .git/config .git/HEAD
configure_git
mark_checked_out "$1"
git read-tree --reset -u "$1"
git ls-files -z --others --directory --no-empty-directory
