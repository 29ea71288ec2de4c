# Root filesystems for test images, made from the machine's own apt sources, so that no image registry is needed.
# Sets BARE_ROOTFS (sh and git, and what daemon.Dockerfile would install) and NODE_ROOTFS (the same, with this machine's
# Node and npm).

make_bare_rootfs() {
  local sources=() file
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    grep -qsE '^(deb |Types:)' "$file" && sources+=("$file")
  done
  echo "About to make a root filesystem with mmdebstrap, in $1" >&2
  as_root mmdebstrap --quiet --variant=essential --include=git,ca-certificates,libstdc++6,openssh-client,tini \
    --format=tar "$(source /etc/os-release && echo "$VERSION_CODENAME")" - "${sources[@]}" >"$1.part"
  mv "$1.part" "$1"
}

add_node() {
  local extra
  extra=$(mktemp -d -p "$SERVICES_CACHE")
  mkdir -p "$extra"/usr/local/{bin,lib/node_modules}
  cp "$(node -p process.execPath)" "$extra/usr/local/bin/node"
  cp -rL "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$extra/usr/local/lib/node_modules/npm"
  ln -s ../lib/node_modules/npm/bin/npm-cli.js "$extra/usr/local/bin/npm"
  cp "$1" "$2.part"
  tar -C "$extra" --owner=0 --group=0 --mode=a+rX -rf "$2.part" ./usr/local/bin/{node,npm} \
    ./usr/local/lib/node_modules
  rm -r "$extra"
  mv "$2.part" "$2"
}

BARE_ROOTFS=$SERVICES_CACHE/rootfs.tar
NODE_ROOTFS=$SERVICES_CACHE/rootfs-with-node-$(node --version).tar

# Needs mmdebstrap.
make_root_filesystems() {
  {
    flock 9
    [[ -f $BARE_ROOTFS ]] || make_bare_rootfs "$BARE_ROOTFS"
    [[ -f $NODE_ROOTFS ]] || add_node "$BARE_ROOTFS" "$NODE_ROOTFS"
  } 9>"$SERVICES_CACHE/rootfs.lock"
}
