# The daemon inside the cluster, for an image made from daemon.Dockerfile. It listens on no port.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: relay
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: relay, app.kubernetes.io/component: daemon }
  template:
    metadata:
      labels: { app.kubernetes.io/name: relay, app.kubernetes.io/component: daemon }
    spec:
      serviceAccountName: relay
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise every start would make the evidence key readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: daemon
          image: registry.example.com/relay-daemon:0.1.0
          imagePullPolicy: IfNotPresent
          # It waits while the owner sets up the home in this pod.
          command: [tini, --, sh, -c, "until [ -e /data/ready ]; do sleep 1; done; exec relay daemon"]
          env:
            - { name: HOME, value: /data }
            - { name: RELAY_HOME, value: /data/home }
          envFrom:
            - secretRef: { name: relay-keys, optional: true }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
