#!/usr/bin/env bash
# Runs bench/kubernetes.js on the service tests' one-node cluster, under the shipped least-privilege account.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/services.sh
set_up_project
install_parts kubernetes
start_parts kubernetes
await_parts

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
