# shellcheck shell=sh
# capture.sh SCOPE COMMIT: hands a worker's changes to the host, in three turns.
#   1. It prints what may differ from COMMIT. With the SCOPE `written` it asks the overlay; with `all` it reads every file.
#   2. The host chooses paths, and sends them on standard input as entries of an index.
#   3. It prints a bundle of one commit, which holds those of the paths that are files or links.
. ./common.sh
. ./changes.sh
scope=$1 commit=$2

# Prints what the worker added to its own index, by force or not. A repository that it added is only a pointer
# there, and would take the place of that folder's files.
print_staged() {
  git --git-dir=.git diff-index --cached --ignore-submodules=all --name-only --diff-filter=A -z "$commit" 2>/dev/null || :
}

# list_ignored FILE. Prints one section: the paths in FILE that a .gitignore of the workspace ignores.
list_ignored() {
  # Status 1 means that none is.
  if [ -s "$1" ]; then git check-ignore --no-index -z --stdin <"$1" || [ $? = 1 ]; fi
  end_section
}

# list_git_state FILE. Prints two sections:
#   1. linked worktrees, and the git directories that have their HEAD among the paths in FILE
#   2. the stash and the branches that hold commits which the checked-out one lacks
list_git_state() {
  if [ -d .git/worktrees ]; then
    find .git/worktrees -name gitdir -type f -exec sed -n "s|^$RELAY_REPO/\(..*\)/\.git\$|\1|p" {} + | tr '\n' '\0'
  fi
  # shellcheck disable=SC2016 # The inner shell expands $dir.
  sed -zn 's|^\(..*\)/HEAD$|\1|p' "$1" |
    xargs -0r sh -c 'for dir; do [ "$dir" = . ] || [ ! -d "$dir/objects" ] || [ ! -d "$dir/refs" ] || printf "%s\0" "$dir"; done' sh
  end_section
  git --git-dir=.git for-each-ref --no-merged=HEAD --format='%(refname)' refs/heads refs/stash 2>/dev/null | tr '\n' '\0'
  end_section
}

# Prints those of list_written, the staged paths, the written files that are ignored, and those of list_git_state.
survey_written() {
  list_written
  if [ "$complete" ] && [ -e "$upper/.git/index" ]; then print_staged; fi
  end_section
  use_scratch_git
  list_ignored /tmp/relay-leaves
  list_git_state /tmp/relay-leaves
}

# Prints the staged paths, the tracked files that differ, the other files, what is ignored, and those of list_git_state.
survey_all() {
  print_staged
  end_section
  use_scratch_git
  list_differing
  git ls-files -z --others --exclude-standard >"$GIT_DIR/others"
  # Git lists a repository inside the workspace as a folder, so its files are found apart.
  # shellcheck disable=SC2016 # The inner shell expands $dir.
  grep -z '/$' "$GIT_DIR/others" |
    xargs -0 sh -c 'for dir; do find "./$dir" -name .git -prune -o ! -type d -print0; done' sh >"$GIT_DIR/nested"
  cat "$GIT_DIR/others" "$GIT_DIR/nested"
  end_section
  git ls-files -z --others --ignored --exclude-standard --directory --no-empty-directory
  list_ignored "$GIT_DIR/nested"
  list_git_state "$GIT_DIR/others"
}

send_chosen() {
  export GIT_INDEX_FILE="$GIT_DIR/chosen"
  # Entered first as if tracked, each path is then updated or dropped by git's own rules for links and folders.
  git update-index -z --index-info
  [ -e "$GIT_INDEX_FILE" ] || return 0
  git add --update
  tree=$(git write-tree)
  git commit-tree -m Work "$tree" >"$GIT_DIR/work"
  read -r work <"$GIT_DIR/work"
  printf '# v3 git bundle\n@object-format=%s\n%s HEAD\n\n' "$RELAY_OBJECT_FORMAT" "$work"
  git pack-objects --revs --stdout --quiet --window=0 --threads=1 <"$GIT_DIR/work"
}

if [ "$scope" = written ]; then survey_written; else survey_all; fi
send_chosen
