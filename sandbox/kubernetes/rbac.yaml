# Whoever can create a pod can read the namespace's Secrets through it. Keep nothing but Relay in this namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: relay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: relay
rules:
  # `patch` records a pod's new holder when it is adopted.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, patch, delete]
  # A WebSocket opens with GET; newer API servers ask for `create` as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: relay
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: relay }
subjects:
  - { kind: ServiceAccount, name: relay }
