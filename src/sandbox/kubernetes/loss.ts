import { setTimeout as sleep } from 'node:timers/promises';
import { EnvironmentError } from '../../model/errors.js';
import { KILLED } from '../container/supervisor/protocol.js';
import type { RunResult } from '../sandbox.js';
import type { Pod } from './pod.js';
import { fateOf, sandboxStatus } from './pod-status.js';

/** A node reports what became of a container some seconds after its streams have closed. */
const REPORT_MS = 4_000;

export interface Loss {
  reason: string;
  /** The supervisor's, where the cluster gave one. */
  exitCode: number | undefined;
  /** How often the container had restarted when the supervisor started. */
  restarts: number;
}

/** A supervisor that was killed in a pod that lives on was ended from within, as by `kill -9 -1`. */
export async function explainLoss({ cluster, name }: Pod, { reason, exitCode, restarts }: Loss): Promise<RunResult> {
  for (const until = Date.now() + REPORT_MS; Date.now() < until; await sleep(250)) {
    const pod = await cluster.read(name);
    if (
      pod?.status?.reason === 'Evicted' &&
      /exceeds the (total )?limit|exceeded its local/.test(pod.status.message ?? '')
    ) {
      return { exitCode: KILLED, stopped: 'disk' };
    }
    const fate = fateOf(name, pod);
    if (fate) throw fate;
    const { state, lastState, restartCount = 0 } = sandboxStatus(pod) ?? {};
    const ended = state?.terminated ?? (restartCount > restarts || state?.waiting ? lastState?.terminated : undefined);
    if (ended?.reason === 'OOMKilled') return { exitCode: KILLED, stopped: 'memory' };
    if (ended) throw new EnvironmentError(`The node ended the container of the pod ${name}: ${ended.reason}.`);
  }
  if (exitCode === KILLED) return { exitCode };
  throw new EnvironmentError(`The stream to the pod ${name} was dropped: ${reason}.`);
}
