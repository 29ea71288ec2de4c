# Starts the service tests' private Docker engine, and adds an image for the peer. Prints the engine's address and the
# two images on one line, and stops when its input ends.
set -euo pipefail
source scripts/lib/services.sh
install_parts docker >&2
start_parts docker >&2
await_parts

# The same image, as the peer needs it. Without the stop signal it would wait ten seconds for `sleep` to end.
DOCKER_BUILDKIT=0 docker build --quiet --network none --tag relay-bench:peer - >/dev/null <<DOCKERFILE
FROM $RELAY_TEST_IMAGE
USER 0
RUN install -d -o $(id -u) -g $(id -g) /home/agent
USER $(id -u):$(id -g)
STOPSIGNAL SIGKILL
ENTRYPOINT ["sleep", "infinity"]
DOCKERFILE
echo "$DOCKER_HOST $RELAY_TEST_IMAGE relay-bench:peer"
cat >/dev/null
