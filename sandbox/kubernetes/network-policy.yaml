# No traffic to or from a sandbox. Policies add up, so no other policy may allow anything for these pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: relay-deny-all
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: relay
      app.kubernetes.io/component: sandbox
  policyTypes: [Ingress, Egress]
