# shellcheck shell=sh
# The two ways to find what changed in a workspace: by what an overlay holds, and by reading files. Needs common.sh.

# Prints three sections, which takeWritten in src/workspace/written.ts reads:
#   1. what was written over the layer: files, links, the marks of removals, and folders with a final slash
#   2. what those folders hold now
#   3. the word `complete`, unless there is no overlay or some of it could not be read
# Git has no place for pipes and sockets, so they count as absent.
# Sets $complete and $upper, and leaves the first section's files in /tmp/relay-leaves.
list_written() {
  complete=
  : >/tmp/relay-leaves
  if [ -n "${RELAY_WRITTEN-}" ] && [ ! -L "$RELAY_REPO" ]; then
    complete=yes
    upper=$RELAY_WRITTEN${RELAY_REPO#"$RELAY_WORKSPACE"}
  fi
  if [ "$complete" ] && [ -e "$upper" ]; then
    cd "$upper" || exit
    if ! find . -name .git -prune -o -type d -printf '%p/\0' -fprint0 /tmp/relay-folders \
      -o ! -type p ! -type s -print0 -fprint0 /tmp/relay-leaves; then
      complete=
      : >/tmp/relay-folders
    fi
    end_section
    cd "$RELAY_REPO" || exit
    xargs -0 sh -c 'exec find "$@" -mindepth 1 -maxdepth 1 ! -type p ! -type s -print0' sh </tmp/relay-folders ||
      complete=
    end_section
  else
    end_section
    end_section
  fi 2>/dev/null
  if [ "$complete" ]; then printf 'complete\0'; fi
  end_section
}

# Prints one section: the files of the input `expected` that differ from it. Needs use_scratch_git.
list_differing() {
  if [ -s "$RELAY_INPUT/expected" ]; then
    # Git compares a link with its blob and not with its id, so the links are stored first, as they are now.
    if [ -s "$RELAY_INPUT/links" ]; then
      GIT_INDEX_FILE=$GIT_DIR/links git update-index --add --remove -z --stdin <"$RELAY_INPUT/links" 2>/dev/null || :
    fi
    # These entries have no timestamps, so git reads each file.
    git update-index -z --index-info <"$RELAY_INPUT/expected"
    git update-index -q --refresh >/dev/null || :
    git diff-files --name-only -z
  fi
  end_section
}

# list_drift SCOPE. With `written`, the sections of list_written come before that of list_differing.
list_drift() {
  if [ "$1" = written ]; then list_written; fi
  use_scratch_git
  list_differing
}
