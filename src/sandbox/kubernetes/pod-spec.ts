import { randomUUID } from 'node:crypto';
import type { V1Container, V1Pod, V1Volume } from '@kubernetes/client-node';
import type { SandboxConfig } from '../../model/config.js';
import { GROUP, PASSWD, SANDBOX_UID } from '../container/identity.js';
import { TOOLS } from '../container/provision.js';
import { INSIDE, type OpenRequest } from '../sandbox.js';
import { ANNOTATION, type Component, selectorFor } from './labels.js';

/** The container that fills, under another UID, the folders that commands may only read. Running pods bear this name. */
export const SIDECAR = 'archiver';

/** Commands run in `sandbox`. */
export type ContainerName = 'sandbox' | typeof SIDECAR;

const DEADLINE_SECONDS = 24 * 60 * 60;
/** A pod is scheduled by this share of its limits. */
const REQUESTED_SHARE = { full: 1 / 4, token: 1 / 256 };
const MIB = 1024 * 1024;

/**
 * A container's first process. With SIGCHLD ignored the kernel reaps orphans for it, and as a program that cannot be
 * read it cannot be traced by the commands, which share its UID.
 */
const IDLE = `set -e; idle=$(mktemp -d)/sleep; install -m 111 "$(command -v sleep)" "$idle"
exec env --ignore-signal=CHLD "$idle" infinity`;

export interface PodPlan {
  config: SandboxConfig & { image: string };
  homeId: string;
  request: OpenRequest;
  component: Component;
  room: keyof typeof REQUESTED_SHARE;
  /** What the workspace may grow to, its layer included. */
  diskBytes: number;
}

function container(name: ContainerName, uid: number, image: string): V1Container {
  return {
    name,
    image,
    imagePullPolicy: 'IfNotPresent',
    workingDir: '/',
    // This file is on the node's disk and open to all, so it goes where no command can reach it.
    terminationMessagePath: '/root/termination-log',
    securityContext: {
      runAsUser: uid,
      runAsGroup: uid,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  };
}

function sandboxContainer({ config, diskBytes, room }: PodPlan): V1Container {
  const requested = REQUESTED_SHARE[room];
  const share = (part: number): Record<string, string> => ({
    cpu: `${Math.ceil(config.cpus * 1000 * part)}m`,
    memory: `${Math.ceil(config.memoryBytes * part)}`,
  });
  // The supervisor's poll is to stop a run first: the kubelet's way is to evict the pod.
  const storage = 2 * diskBytes + 1024 * MIB;
  return {
    ...container('sandbox', SANDBOX_UID, config.image),
    command: ['sh', '-c', IDLE],
    resources: {
      requests: { ...share(requested), 'ephemeral-storage': `${Math.ceil(diskBytes * requested)}` },
      limits: { ...share(1), 'ephemeral-storage': `${storage}` },
    },
    volumeMounts: [
      { name: 'workspace', mountPath: INSIDE.workspace },
      { name: 'tmp', mountPath: '/tmp' },
      { name: 'shm', mountPath: '/dev/shm' },
      { name: 'output', mountPath: INSIDE.output },
      { name: 'input', mountPath: INSIDE.input, readOnly: true },
      { name: 'tools', mountPath: TOOLS, readOnly: true },
      ...['passwd', 'group'].map((file) => ({ name: 'etc', mountPath: `/etc/${file}`, subPath: file, readOnly: true })),
    ],
  };
}

function sidecarContainer({ config }: PodPlan): V1Container {
  return {
    ...container(SIDECAR, SANDBOX_UID + 1, config.image),
    command: ['sleep', 'infinity'],
    resources: {
      requests: { cpu: '10m', memory: '16Mi', 'ephemeral-storage': '1Mi' },
      limits: { cpu: '1', memory: '256Mi', 'ephemeral-storage': '1Gi' },
    },
    volumeMounts: [
      { name: 'input', mountPath: INSIDE.input },
      { name: 'tools', mountPath: TOOLS },
    ],
  };
}

function volumes(): V1Volume[] {
  const items = (['passwd', 'group'] as const).map((path) => ({
    path,
    fieldRef: { fieldPath: `metadata.annotations['${ANNOTATION[path]}']` },
  }));
  return [
    ...['workspace', 'tmp', 'output', 'input', 'tools'].map((name) => ({ name, emptyDir: {} })),
    { name: 'shm', emptyDir: { medium: 'Memory' } },
    { name: 'etc', downwardAPI: { items } },
  ];
}

export function podSpec(plan: PodPlan): V1Pod {
  const { config, homeId, request, component, diskBytes } = plan;
  const readable = request.id.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return {
    metadata: {
      name: `relay-${readable.slice(0, 44)}-${randomUUID().slice(0, 8)}`,
      labels: { ...selectorFor(homeId, request.id), 'app.kubernetes.io/component': component },
      annotations: {
        [ANNOTATION.id]: request.id,
        [ANNOTATION.holder]: request.holder,
        [ANNOTATION.layer]: request.layer?.key ?? '',
        [ANNOTATION.diskBytes]: String(diskBytes),
        [ANNOTATION.passwd]: PASSWD,
        [ANNOTATION.group]: GROUP,
      },
    },
    spec: {
      containers: [sandboxContainer(plan), sidecarContainer(plan)],
      volumes: volumes(),
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // A look-up fails at once, where the cluster's own server would only never answer.
      dnsPolicy: 'None',
      dnsConfig: { nameservers: ['127.0.0.1'] },
      // Where running out of memory ends the whole container, the workspace is still there for the next run.
      restartPolicy: 'OnFailure',
      activeDeadlineSeconds: DEADLINE_SECONDS,
      terminationGracePeriodSeconds: 0,
      nodeSelector: config.kubernetes.nodeSelector,
      tolerations: config.kubernetes.tolerations,
      runtimeClassName: config.kubernetes.runtimeClass,
    },
  };
}
