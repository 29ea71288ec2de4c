# Installs, starts and stops the heavy real parts in scripts/services/. Sourced from the top of the repository.
# A part's file adds its Debian packages to `packages`, exports what its tests need, and may define three functions:
# `install_part`, which writes under $SERVICES_CACHE, and `start_part` and `stop_part`, which use $SERVICES_RUN.
source scripts/lib/setup.sh

export SERVICES_CACHE=${RELAY_SERVICES_CACHE:-/var/tmp/relay-services-$(id -u)}
mkdir -p "$SERVICES_CACHE"
SERVICES_RUN=$(mktemp -d /var/tmp/relay-run.XXXXXX)
export SERVICES_RUN
chmod 755 "$SERVICES_RUN"

# shellcheck disable=SC2034 # For the scripts that source this one.
mapfile -t ALL_PARTS < <(basename -s .sh scripts/services/*.sh)
started=()
starters=()
trap stop_parts EXIT

load_part() {
  packages=()
  install_part() { :; }
  start_part() { :; }
  stop_part() { :; }
  # shellcheck source=/dev/null
  source "scripts/services/$1.sh"
}

install_packages() {
  local part wanted=()
  for part in "$@"; do
    load_part "$part"
    wanted+=("${packages[@]}")
  done
  apt_install "${wanted[@]}"
}

install_parts() {
  local part
  install_packages "$@"
  for part in "$@"; do
    load_part "$part"
    install_part
  done
}

# Returns at once. PART.lock is held while a part starts, and PART.ready then says that it did, so that each test can
# wait for just the parts that it uses: see test/services/support/environment.ts.
start_parts() {
  local part lock
  for part in "$@"; do
    load_part "$part"
    started+=("$part")
    exec {lock}>"$SERVICES_RUN/$part.lock"
    flock "$lock"
    {
      (
        # The servers outlive this step, and must not inherit the lock.
        exec {lock}>&-
        start_part
      )
      touch "$SERVICES_RUN/$part.ready"
    } &
    starters+=($!)
    exec {lock}>&-
  done
}

# Fails if a part did not start.
await_parts() {
  local starter
  for starter in "${starters[@]}"; do wait "$starter"; done
}

stop_parts() {
  local part
  wait
  for part in "${started[@]}"; do
    load_part "$part"
    stop_part || true
  done
  as_root rm -rf --one-file-system "$SERVICES_RUN"
}

free_port() {
  node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => {
    console.log(String(server.address().port));
    server.close();
  })'
}
