import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { EnvironmentError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';

export const IMAGE_NEEDS = 'Set sandbox.image to a glibc image that has sh, git, and GNU coreutils, findutils and tar.';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];

export function sandboxStatus(pod: V1Pod | undefined): V1ContainerStatus | undefined {
  return pod?.status?.containerStatuses?.find(({ name }) => name === 'sandbox');
}

export function isRunning(pod: V1Pod): boolean {
  return pod.status?.containerStatuses?.every(({ state }) => state?.running) ?? false;
}

export function digestOf(pod: V1Pod): string {
  return /sha256:\w+$/.exec(sandboxStatus(pod)?.imageID ?? '')?.[0] ?? '';
}

/** Why this pod can run nothing more, if that is so. */
export function fateOf(name: string, pod: V1Pod | undefined): EnvironmentError | undefined {
  const lost = (what: string, detail?: string): EnvironmentError =>
    new EnvironmentError(`The pod ${name} ${what}${detail ? `: ${oneLine(detail, 400).replace(/\.$/, '')}` : ''}.`);
  if (!pod) return lost('was deleted or evicted');
  const { conditions = [], phase, reason, message } = pod.status ?? {};
  const disruption = conditions.find(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  if (reason === 'Evicted' || disruption) return lost('was evicted', message ?? disruption?.message);
  if (pod.metadata?.deletionTimestamp) return lost('was deleted');
  if (reason === 'DeadlineExceeded') return lost('reached its deadline');
  if (phase === 'Failed' || phase === 'Succeeded') return lost('has ended', message ?? reason);
  // When a node falls silent, the control plane withdraws `Ready` and leaves what the node last said.
  const holds = (wanted: string): boolean =>
    conditions.some(({ type, status }) => type === wanted && status === 'True');
  if (phase === 'Unknown' || (holds('ContainersReady') && !holds('Ready'))) {
    return lost(`is on the node ${pod.spec?.nodeName}, which the cluster has lost`);
  }
  return undefined;
}

/** Why a new pod will not start, however long Relay waits. */
export function startFailureOf(pod: V1Pod): EnvironmentError | undefined {
  for (const { image, state, lastState } of pod.status?.containerStatuses ?? []) {
    if (PULL_FAILURES.includes(state?.waiting?.reason ?? '')) {
      const reason = oneLine(state?.waiting?.message ?? '', 400);
      return new EnvironmentError(`The node ${pod.spec?.nodeName} cannot pull the image ${image}: ${reason}.`, {
        fix: "Check sandbox.image in relay.yaml, and the pull secrets of the namespace's default service account.",
      });
    }
    const ended = state?.terminated ?? lastState?.terminated;
    if (ended) {
      const reason = oneLine(ended.message ?? `${ended.reason}, with status ${ended.exitCode}`, 400);
      return new EnvironmentError(`A container of ${image} ended as it started: ${reason}.`, { fix: IMAGE_NEEDS });
    }
  }
  return undefined;
}

export function schedulingFailureOf({ status }: V1Pod): EnvironmentError | undefined {
  const refusal = status?.conditions?.find(({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable');
  if (!refusal) return undefined;
  return new EnvironmentError(`No node can take a sandbox: ${oneLine(refusal.message ?? '', 400)}`, {
    fix: 'Add a node, or check sandbox.kubernetes, sandbox.cpus, sandbox.memory and sandbox.disk in relay.yaml.',
  });
}

/** What a pod that has not started is waiting for. */
export function delayOf({ status }: V1Pod): string {
  const waiting = status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  const unmet = status?.conditions?.find((condition) => condition.status === 'False' && condition.message);
  return oneLine(waiting?.message ?? waiting?.reason ?? unmet?.message ?? 'the cluster gives no reason', 400);
}
