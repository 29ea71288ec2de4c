# A one-node cluster, with RELAY_TEST_POD_IMAGE (sh, git, Node and npm) and RELAY_TEST_BARE_POD_IMAGE (sh and git) on
# its node. Tests are its administrator through RELAY_TEST_KUBECTL and RELAY_TEST_ADMIN_KUBECONFIG.
source scripts/lib/rootfs.sh
packages+=(containernetworking-plugins curl iproute2 iptables jq mmdebstrap openssl socat)
command -v containerd >/dev/null || packages+=(containerd runc)

export RELAY_TEST_POD_IMAGE=relay.invalid/node:test RELAY_TEST_BARE_POD_IMAGE=relay.invalid/bare:test
export RELAY_TEST_KUBECTL=$SERVICES_CACHE/kubernetes/bin/kubectl
export RELAY_TEST_ADMIN_KUBECONFIG=$SERVICES_RUN/k8s/admin.kubeconfig

cluster() {
  as_root env KUBERNETES_BIN="$SERVICES_CACHE/kubernetes/bin" scripts/lib/cluster/cluster "$1" "$SERVICES_RUN/k8s" "${@:2}"
}

install_part() {
  conda_install "$SERVICES_CACHE/kubernetes" kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd
  make_root_filesystems
}

start_part() {
  cluster start "$(free_port)"
  cluster import relay.invalid/pause:test "$BARE_ROOTFS" '{"Entrypoint": ["sleep", "infinity"], "User": "65535"}'
  cluster import "$RELAY_TEST_BARE_POD_IMAGE" "$BARE_ROOTFS"
  cluster import "$RELAY_TEST_POD_IMAGE" "$NODE_ROOTFS"
}

stop_part() {
  cluster stop
}
