#!/usr/bin/env bash
# Runs a command in this checkout as the kind of owner that the caller is not.
#   as-other-owner.sh EMPTY_FOLDER COMMAND...
# Root becomes an ordinary user, with subordinate IDs and a home of mode 0700 that holds the checkout and Node. The
# account exists only in a private mount namespace. An ordinary user becomes root of a user namespace.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
dir=$1
shift
cd "$checkout"
# Where AppArmor restricts user namespaces, only Relay's copy of unshare may make one.
((EUID == 0)) || PATH=/usr/local/libexec/relay:$PATH exec unshare --user --map-auto --map-root-user --mount -- "$@"
[[ ${IN_OWN_MOUNTS:-} ]] || IN_OWN_MOUNTS=1 exec unshare --mount -- "$checkout/test/support/as-other-owner.sh" "$dir" "$@"

id=60999
home=$dir/home
chmod 755 "$dir"
mkdir -p "$dir/etc" "$home"/{relay,bin,conda,tmp}
touch "$home/bin/node"
chown -R "$id:$id" "$home"
chmod 700 "$home"
mount --bind -o ro "$checkout" "$home/relay"
node=$(node -p process.execPath)
mount --bind -o ro "$node" "$home/bin/node"
# A Node from conda needs the libraries of its prefix.
[[ ! -d ${node%/bin/*}/conda-meta ]] || mount --bind -o ro "${node%/bin/*}" "$home/conda"

{ cat /etc/passwd; echo "ordinary:x:$id:$id::$home:/bin/sh"; } >"$dir/etc/passwd"
{ cat /etc/group; echo "ordinary:x:$id:"; } >"$dir/etc/group"
echo 'ordinary:1900000000:65536' | tee "$dir/etc/subuid" >"$dir/etc/subgid"
chmod 644 "$dir"/etc/*
for file in passwd group subuid subgid; do mount --bind "$dir/etc/$file" "/etc/$file"; done

cd "$home/relay"
exec setpriv --reuid=$id --regid=$id --init-groups \
  env -i HOME="$home" TMPDIR="$home/tmp" PATH="$home/conda/bin:$home/bin:/usr/local/bin:/usr/bin:/bin" NO_COLOR=1 "$@"
