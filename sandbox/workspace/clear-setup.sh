# shellcheck shell=sh
# clear-setup.sh: removes what setup made, but for third parties' packages. undo-setup.sh reads the list that it keeps.
. ./common.sh

git ls-files -z --others -x node_modules -x .venv -x venv -x __pycache__ >.git/relay-removed
git clean -ffdxq -e node_modules -e .venv -e venv
# Generators also write to hidden folders among the packages, as in node_modules/.prisma.
find . -name .git -prune -o -path '*/node_modules/*' -prune \
  -type d -name '.*' ! -name .bin ! -name .pnpm ! -name .store ! -name .cache -print0 -exec rm -rf {} + \
  >>.git/relay-removed
