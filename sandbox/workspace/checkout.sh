# shellcheck shell=sh
# checkout.sh SCOPE COMMIT START [FROM]: checks COMMIT out of the pack on standard input, then prints as drift.sh does.
# START says what the workspace holds:
#   empty    nothing
#   replace  a commit whose history must go
#   extend   the commit FROM, whose history stays
. ./common.sh
. ./changes.sh
scope=$1 commit=$2 start=$3 from=${4-}

if [ "$start" != extend ]; then
  rm -rf .git/objects .git/refs .git/packed-refs .git/shallow
  configure_git
fi
if [ -e "$RELAY_INPUT/shallow" ]; then cat "$RELAY_INPUT/shallow" >>.git/shallow; fi
git index-pack --stdin >/dev/null
# Given both commits, git looks only at the files that differ.
git -c checkout.workers=0 read-tree --reset -u ${from:+"$from"} "$commit"
# Other attributes may give other line ends to files that are themselves unchanged.
if [ "$RELAY_LINE_ENDS" ] && [ -e "$RELAY_INPUT/attributes-differ" ]; then
  rm .git/index
  git read-tree --reset -u "$commit"
fi

# Git reads every file that is as new as its index, each time, and caches of compiled code miss an edit of the same
# size in the same second. Files that are dated long ago suffer neither.
if [ "$start" = empty ]; then
  git ls-files -z | xargs -0 touch -c -h -t 200101010000 -- 2>/dev/null || :
  git update-index -q --refresh >/dev/null || :
fi

if [ "$start" = empty ] && [ -e "$RELAY_INPUT/gitconfig" ]; then
  cat "$RELAY_INPUT/gitconfig" >"$RELAY_WORKSPACE/home/.gitconfig"
fi

write_refs
mark_checked_out "$commit"
list_drift "$scope"
