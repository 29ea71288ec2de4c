#!/usr/bin/env bash
# Runs a command beside a private rootless engine that has RELAY_TEST_IMAGE. For an ordinary user.
#   with-rootless-engine.sh docker|podman ROOTFS COMMAND...
set -euo pipefail
kind=$1 rootfs=$2
shift 2
# Podman cleans up after no container if its runtime folder has a path of over 50 characters.
dir=$(mktemp -d -p /tmp)
export XDG_RUNTIME_DIR=$dir/run XDG_DATA_HOME=$dir/data XDG_CONFIG_HOME=$dir/config PATH=$PATH:/usr/sbin
export DOCKER_HOST=unix://$dir/run/engine.sock RELAY_TEST_IMAGE=relay-test:node SERVICES_RUN=$dir
mkdir -p "$XDG_RUNTIME_DIR"

case $kind in
podman)
  # Podman's own command would pass this on to every container. Debian's default storage, vfs, copies the image for each.
  https_proxy=http://decoy-login@127.0.0.1:9 podman --runtime runc --storage-driver overlay system service --time 0 "$DOCKER_HOST" 2>"$dir/log" &
  ;;
docker)
  rootlesskit --copy-up=/run --propagation=rslave sh -c 'rm -f /run/docker /run/containerd; exec dockerd "$@"' sh \
    --host "$DOCKER_HOST" --bridge=none --iptables=false --ip-forward=false --ip-masq=false 2>"$dir/log" &
  ;;
esac
engine=$!
trap 'kill "$engine"; wait' EXIT
until docker version >/dev/null 2>&1; do
  kill -0 "$engine" || { tail "$dir/log" >&2 && exit 1; }
  sleep 0.1
done
docker import "$rootfs" "$RELAY_TEST_IMAGE" >/dev/null
touch "$dir/docker.ready"
"$@"
