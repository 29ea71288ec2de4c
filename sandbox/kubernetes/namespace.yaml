apiVersion: v1
kind: Namespace
metadata:
  name: relay
  labels:
    pod-security.kubernetes.io/enforce: restricted
