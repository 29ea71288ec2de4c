# A private Docker engine with two images: RELAY_TEST_IMAGE (sh, git, Node and npm, built by sandbox/Dockerfile)
# and RELAY_TEST_BARE_IMAGE (sh and git).
[[ -x /usr/sbin/dockerd || -x /usr/bin/dockerd ]] || apt_install docker.io
command -v docker >/dev/null || apt_install docker-cli
source scripts/lib/rootfs.sh

as_root scripts/lib/engine start "$SERVICES_RUN/docker"
at_exit 'as_root scripts/lib/engine stop "$SERVICES_RUN/docker"'
as_root chown "$EUID" "$SERVICES_RUN/docker/docker.sock"

export DOCKER_HOST=unix://$SERVICES_RUN/docker/docker.sock
export RELAY_TEST_IMAGE=relay-test:node RELAY_TEST_BARE_IMAGE=relay-test:bare RELAY_TEST_ROOTFS=$BARE_ROOTFS
export RELAY_TEST_BASE_IMAGE=relay-test:base
docker import "$BARE_ROOTFS" "$RELAY_TEST_BARE_IMAGE" >/dev/null
docker import "$NODE_ROOTFS" "$RELAY_TEST_BASE_IMAGE" >/dev/null
DOCKER_BUILDKIT=0 docker build --quiet --network none --build-arg "BASE=$RELAY_TEST_BASE_IMAGE" \
  --tag "$RELAY_TEST_IMAGE" sandbox >/dev/null
