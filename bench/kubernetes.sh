#!/usr/bin/env bash
# Runs bench/kubernetes.js on the service tests' one-node cluster, under the shipped least-privilege account.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/setup.sh
set_up_project
SERVICES_CACHE=${RELAY_SERVICES_CACHE:-/var/tmp/relay-services-$(id -u)}
SERVICES_RUN=$(mktemp -d /var/tmp/relay-bench.XXXXXX)
mkdir -p "$SERVICES_CACHE"
cleanup='as_root rm -rf --one-file-system "$SERVICES_RUN"'
at_exit() { cleanup="$1 || true; $cleanup"; }
trap 'eval "$cleanup"' EXIT
source scripts/services/kubernetes.sh

export KUBECONFIG=$SERVICES_RUN/kubeconfig KUBECACHEDIR=$SERVICES_RUN/kubectl-cache
cp "$RELAY_TEST_ADMIN_KUBECONFIG" "$KUBECONFIG"
kubectl() { "$RELAY_TEST_KUBECTL" --namespace relay "$@"; }
{
  for name in namespace rbac network-policy; do kubectl apply -f "sandbox/kubernetes/$name.yaml"; done
  kubectl wait --for=create --timeout=5m serviceaccount/default
  kubectl config set-credentials relay --token "$(kubectl create token relay)"
  kubectl config set-context --current --user relay --namespace relay
} >/dev/null
node bench/kubernetes.js "$RELAY_TEST_POD_IMAGE" "$@"
