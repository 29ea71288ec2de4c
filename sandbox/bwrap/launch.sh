# Starts bubblewrap, as root of a mount namespace that belongs to one run.
# Usage: launch.sh OVERLAY_OPTIONS CGROUP_FILE... -- BWRAP ARGUMENT...
set -e
overlay=$1
shift
while [ "$1" != -- ]; do
  echo 0 >"$1"
  shift
done
shift

# Short of memory, the kernel ends a sandbox before it ends Relay.
echo 1000 2>/dev/null >/proc/self/oom_score_adj || true

# The newer mount interface takes at most 255 bytes for the list of layers.
[ -z "$overlay" ] || LIBMOUNT_FORCE_MOUNT2=always mount --no-mtab --internal-only -t overlay -o "$overlay" overlay merged
exec "$@"
