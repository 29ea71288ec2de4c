import { posix } from 'node:path';
import { textPath } from '../git/tree.js';
import { TOOLS_ON_PATH } from '../runners/tools.js';
import { INSIDE, type OpenRequest, type Runner, type RunResult, type Sandbox } from '../sandbox/sandbox.js';
import type { Workbench } from './bench.js';
import { type Captured, captureTree } from './capture.js';
import { checkOut } from './checkout.js';
import { type Checkout, findDrift } from './drift.js';
import { guardLayer } from './layer-guard.js';
import { type Prepared, setupOutputs } from './prepare.js';
import { scriptCommand } from './script.js';
import { withServices } from './services.js';

/** One commit, checked out over a prepared base in a sandbox of its own. */
export interface Workspace extends Runner {
  /** The project's folder inside the sandbox, where a run starts unless it says otherwise. */
  folder: string;
  /** The tree as it now stands, in Relay's repository. A Refusal if it is too large or fails its check. */
  capture(signal?: AbortSignal): Promise<Captured>;
  /** The commit's files that have changed or gone, by their path in the repository. */
  drift(): Promise<string[]>;
  /** Keeps the workspace for `adoptWorkspace`. */
  release(): Promise<void>;
  destroy(): Promise<void>;
}

export interface WorkspaceRequest {
  id: string;
  commit: string;
  programs?: Record<string, string>;
  /** Whether the policy's services are up during each run. */
  services?: boolean;
  signal: AbortSignal;
}

export async function openWorkspace(
  bench: Workbench,
  prepared: Prepared,
  request: WorkspaceRequest,
): Promise<Workspace> {
  const checkLayer = await guardLayer(bench.driver, prepared.layer);
  const sandbox = await bench.driver.open(sandboxRequest(bench, prepared, request));
  try {
    // The layer itself was checked before it was frozen.
    if (request.commit !== prepared.commit) await checkOut(checkoutOf(bench, prepared, request, sandbox));
  } catch (error) {
    await sandbox.destroy();
    await checkLayer();
    throw error;
  }
  const workspace = workspaceIn(bench, prepared, request, sandbox, checkLayer);
  const checked = sandbox.stamp?.();
  // What has not been written to since it was checked has not drifted.
  return { ...workspace, drift: async () => (checked && sandbox.stamp?.() === checked ? [] : workspace.drift()) };
}

/** Takes over a workspace that was released or whose holder died, if its checkout was complete. */
export async function adoptWorkspace(
  bench: Workbench,
  prepared: Prepared,
  request: WorkspaceRequest,
): Promise<Workspace | undefined> {
  const checkLayer = await guardLayer(bench.driver, prepared.layer);
  const sandbox = await bench.driver.adopt(sandboxRequest(bench, prepared, request));
  if (!sandbox) return undefined;
  const command = scriptCommand('is-checked-out.sh', [request.commit]);
  const { exitCode, stopped } = await sandbox.run({ command, signal: request.signal });
  if (stopped === 'aborted') {
    await sandbox.release();
    throw request.signal.reason;
  }
  if (exitCode === 0) return workspaceIn(bench, prepared, request, sandbox, checkLayer);
  await sandbox.destroy();
  return undefined;
}

function sandboxRequest(
  { holder }: Workbench,
  { layer }: Prepared,
  { id, programs, signal }: WorkspaceRequest,
): OpenRequest {
  return { id, holder, layer, programs, signal };
}

function checkoutOf(
  bench: Workbench,
  prepared: Prepared,
  { commit, signal }: WorkspaceRequest,
  runner: Runner,
): Checkout {
  const { repository, policy } = bench;
  return { runner, repository, asClone: Boolean(policy.rules), commit, layerCommit: prepared.commit, signal };
}

function workspaceIn(
  bench: Workbench,
  prepared: Prepared,
  request: WorkspaceRequest,
  sandbox: Sandbox,
  checkLayer: () => Promise<void>,
): Workspace {
  const folder = posix.resolve(INSIDE.repo, bench.policy.folder);
  const services = request.services ? bench.policy.services : [];
  const checkout = checkoutOf(bench, prepared, request, sandbox);
  return {
    folder,
    async run(run): Promise<RunResult> {
      const command = TOOLS_ON_PATH + withServices(services, folder, run.command);
      const result = await sandbox.run({ ...run, cwd: run.cwd ?? folder, command });
      if (result.stopped !== 'aborted') await checkLayer();
      return result;
    },
    cpuMs: () => sandbox.cpuMs(),
    capture: (signal = request.signal) =>
      captureTree({ ...checkout, signal }, setupOutputs(prepared)).finally(checkLayer),
    drift: async () => (await findDrift(checkout).finally(checkLayer)).map(textPath),
    release: () => sandbox.release(),
    destroy: () => sandbox.destroy(),
  };
}
