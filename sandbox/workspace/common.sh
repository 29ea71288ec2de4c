# shellcheck shell=sh
# What every script in this folder starts with. src/workspace/script.ts runs them in a sandbox's repo folder, and sets:
#   RELAY_WORKSPACE, RELAY_REPO, RELAY_INPUT   the folders of those names
#   RELAY_OBJECT_FORMAT                        sha1 or sha256
#   RELAY_LINE_ENDS                            not empty if a checkout has the line ends that .gitattributes asks for
# A script prints sections: lists of paths that each end with NUL, with one more NUL at the end of the list.
set -euf

# Use no program and no setting from a place that an earlier run could write.
trusted=
IFS=:
for dir in $PATH; do
  case $dir in
  "$RELAY_WORKSPACE" | "$RELAY_WORKSPACE"/*) ;;
  /*) trusted=$trusted:$dir ;;
  esac
done
unset IFS GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE XDG_CONFIG_HOME
export PATH="${trusted#:}" HOME=/nonexistent LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_NO_REPLACE_OBJECTS=1

end_section() {
  printf '\0'
}

# write_git_settings DIR BRANCH. Nothing in a sandbox has to survive a crash of the machine, so git syncs nothing.
write_git_settings() {
  echo "ref: refs/heads/$2" >"$1/HEAD"
  {
    if [ "$RELAY_OBJECT_FORMAT" = sha1 ]; then
      echo '[core] repositoryFormatVersion = 0'
    else
      echo '[core] repositoryFormatVersion = 1'
      echo "[extensions] objectFormat = $RELAY_OBJECT_FORMAT"
    fi
    echo '[core]
	fileMode = true
	bare = false
	fsync = none
[user]
	name = Relay worker
	email = worker@localhost
[gc]
	auto = 0
[maintenance]
	auto = false'
  } >"$1/config"
  # Files are the bytes of their blobs, whatever .gitattributes asks for.
  echo '* -text -eol -ident -filter -working-tree-encoding' >"$1/info/attributes"
}

# Gives the workspace's own git directory Relay's settings, in place of any that setup left.
configure_git() {
  mkdir -p .git/objects .git/refs/heads .git/info
  write_git_settings .git work
  if [ "$RELAY_LINE_ENDS" ]; then echo '* -ident -filter -working-tree-encoding' >.git/info/attributes; fi
  # Inodes and change times differ from one overlay to the next, and git would read every file again.
  echo '[core]
	checkStat = minimal
	trustCtime = false' >>.git/config
}

# Replaces the workspace's refs with the input `refs`, where there is one.
write_refs() {
  [ -e "$RELAY_INPUT/refs" ] || return 0
  rm -rf .git/refs .git/packed-refs .git/logs
  mkdir .git/refs
  git -c core.logAllRefUpdates=false fast-import --quiet <"$RELAY_INPUT/refs"
  git pack-refs --all
  mkdir -p .git/refs/heads
}

# mark_checked_out COMMIT. is-checked-out.sh reads the mark.
mark_checked_out() {
  echo "$1" >.git/refs/heads/work
  echo "$1" >.git/relay-commit
}

# Points git at a new, empty directory, so that the workspace's own index, flags and settings count for nothing.
use_scratch_git() {
  export GIT_DIR=/tmp/relay-git GIT_WORK_TREE="$RELAY_REPO"
  mkdir "$GIT_DIR" "$GIT_DIR/objects" "$GIT_DIR/refs" "$GIT_DIR/info"
  write_git_settings "$GIT_DIR" none
}
