# shellcheck shell=sh
# undo-setup.sh COMMIT: takes back what setup did to tracked files and to git. Prints three sections:
#   1. the list of watch-setup.sh, which names itself too
#   2. what clear-setup.sh removed, and setup did not make again
#   3. what setup added
. ./common.sh

if [ -f .git/relay-seen ]; then cat .git/relay-seen; fi
end_section
if [ -f .git/relay-removed ]; then
  # shellcheck disable=SC2016 # The inner shell expands $path.
  xargs -0r sh -c 'for path; do [ -e "$path" ] || [ -L "$path" ] || printf "%s\0" "$path"; done' sh <.git/relay-removed
fi
end_section

rm -f .git/relay-seen .git/relay-removed
rm -rf .git/hooks .git/info .git/refs .git/packed-refs .git/logs .git/config .git/HEAD
configure_git
write_refs
mark_checked_out "$1"
git read-tree --reset -u "$1"
git ls-files -z --others --directory --no-empty-directory
