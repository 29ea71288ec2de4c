# shellcheck shell=sh
# is-checked-out.sh COMMIT: succeeds if checkout.sh ran to its end for COMMIT.

# Opening a named pipe would wait for ever.
[ -f .git/relay-commit ] && read -r marked <.git/relay-commit && [ "$marked" = "$1" ]
