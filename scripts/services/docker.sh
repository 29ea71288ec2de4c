# A private Docker engine with two images: RELAY_TEST_IMAGE (sh, git, Node and npm, built by sandbox/Dockerfile)
# and RELAY_TEST_BARE_IMAGE (sh and git).
source scripts/lib/rootfs.sh
packages+=(mmdebstrap)
[[ -x /usr/sbin/dockerd || -x /usr/bin/dockerd ]] || packages+=(docker.io)

export DOCKER_HOST=unix://$SERVICES_RUN/docker/docker.sock
export RELAY_TEST_IMAGE=relay-test:node RELAY_TEST_BARE_IMAGE=relay-test:bare RELAY_TEST_ROOTFS=$BARE_ROOTFS
export RELAY_TEST_BASE_IMAGE=relay-test:base

install_part() {
  # Only the newer releases package the client apart from the engine.
  command -v docker >/dev/null || apt_install docker-cli
  make_root_filesystems
}

start_part() {
  as_root scripts/lib/engine start "$SERVICES_RUN/docker"
  as_root chown "$EUID" "$SERVICES_RUN/docker/docker.sock"
  docker import "$BARE_ROOTFS" "$RELAY_TEST_BARE_IMAGE" >/dev/null
  docker import "$NODE_ROOTFS" "$RELAY_TEST_BASE_IMAGE" >/dev/null
  DOCKER_BUILDKIT=0 docker build --quiet --network none --build-arg "BASE=$RELAY_TEST_BASE_IMAGE" \
    --tag "$RELAY_TEST_IMAGE" sandbox >/dev/null
}

stop_part() {
  as_root scripts/lib/engine stop "$SERVICES_RUN/docker"
}
