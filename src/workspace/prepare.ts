import { posix } from 'node:path';
import type { Writable } from 'node:stream';
import { isAncestor } from '../git/base.js';
import { rawChanges } from '../git/diff.js';
import { MODE, textPath } from '../git/tree.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import type { Stage } from '../model/formats.js';
import { matcher } from '../model/globs.js';
import type { Layer } from '../sandbox/sandbox.js';
import type { Workbench } from './bench.js';
import { checkOut } from './checkout.js';
import type { Checkout } from './drift.js';
import { KeyedMutex } from './keyed-mutex.js';
import { guardLayer } from './layer-guard.js';
import { runSetup, SetupFailure, type SetupResult } from './setup.js';
import { MAX_MOVES, StageList } from './stages.js';

/** A checkout with its dependencies, frozen. `layer.key` covers the commit, the setup and the toolchain. */
export interface Prepared extends SetupResult {
  base: string;
  layer: Layer;
  /** What the layer has checked out: the base, or a candidate that asked for other dependencies. */
  commit: string;
}

export interface PrepareRequest {
  id: string;
  /** Called only if setup runs. */
  log: () => Writable;
  signal?: AbortSignal;
}

/** Raise this when the content of a layer changes, so that older ones are not used. */
const LAYER_FORMAT = 1;

const setupMutex = new KeyedMutex();

/** Setup runs only if no layer has the same inputs. Otherwise the nearest layer is moved to the base. */
export async function prepareBase(bench: Workbench, request: PrepareRequest & { base: string }): Promise<Prepared> {
  const { base } = request;
  const recipe = await recipeOf(bench);
  const stages = new StageList(bench.cacheDir, recipe);
  const stage = await findOrMake(bench, stages, base, request, async () => {
    const near = await nearestStage(bench, await stages.read(), base);
    if (!near && bench.policy.setup)
      return setUp(bench, recipe, await bareCheckout(bench, base, request), base, request);
    const key = sha256(`${near?.layer ?? recipe} ${base}`);
    await makeLayer(bench, near, base, key, request, (checkout) => checkOut(checkout, { exclusive: true }));
    return { outputs: [], hosts: [], ...near, commit: base, layer: key, moves: near ? near.moves + 1 : 0 };
  });
  return preparedAs(stage, base);
}

/** The dependencies that `commit` asks for. Its setup is a candidate's code, so no other commit ever gets that layer. */
export async function prepareFor(
  bench: Workbench,
  prepared: Prepared,
  request: PrepareRequest & { commit: string },
): Promise<Prepared> {
  const { base } = prepared;
  const { commit } = request;
  if (!(await changesSetup(bench, prepared.commit, commit))) return prepared;
  const recipe = sha256(`candidates ${await recipeOf(bench)}`);
  try {
    const stage = await findOrMake(bench, new StageList(bench.cacheDir, recipe), commit, request, async () =>
      setUp(bench, recipe, await bareCheckout(bench, base, request), commit, request),
    );
    return preparedAs(stage, base);
  } catch (error) {
    throw error instanceof SetupFailure ? new Refusal(error.message, { fix: error.fix }) : error;
  }
}

/** Whether setup made a path, given from the top of the repository. */
export function setupOutputs({ outputs }: Pick<Prepared, 'outputs'>): (path: string) => boolean {
  const made = new Set(outputs.map((path) => path.replace(/\/$/, '')));
  return (path) => {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (made.has(path.slice(0, end))) return true;
    }
    return false;
  };
}

function preparedAs({ commit, layer, outputs, hosts }: Stage, base: string): Prepared {
  return { base, commit, layer: { key: layer }, outputs, hosts };
}

async function recipeOf({ driver, policy }: Workbench): Promise<string> {
  const { driver: kind, uid, toolchain, env, mounts } = await driver.facts();
  const { setup, setup_inputs, folder } = policy;
  const installs = setup ? [setup, setup_inputs, folder, toolchain, env, mounts] : [];
  return sha256(JSON.stringify([LAYER_FORMAT, kind, uid, ...installs]));
}

async function findOrMake(
  { driver }: Workbench,
  stages: StageList,
  commit: string,
  { signal }: PrepareRequest,
  make: () => Promise<Stage>,
): Promise<Stage> {
  const find = async (): Promise<Stage | undefined> => {
    const stage = (await stages.read()).find((one) => one.commit === commit);
    return stage && (await driver.findLayer(stage.layer)) && stage;
  };
  const makeOnce = async (): Promise<Stage> => {
    const made = (await find()) ?? (await make());
    await stages.add(made);
    return made;
  };
  return (await find()) ?? setupMutex.run(stages.file, signal, makeOnce);
}

/** The newest layer whose setup holds for `base`; one in the base's own history if there is one. */
async function nearestStage(bench: Workbench, stages: Stage[], base: string): Promise<Stage | undefined> {
  let unrelated: Stage | undefined;
  for (const stage of stages) {
    if (stage.moves >= MAX_MOVES || !(await bench.driver.findLayer(stage.layer))) continue;
    // The mirror may have been restored or made again since.
    if (!(await bench.repository.reader.read(stage.commit))) continue;
    if (await changesSetup(bench, stage.commit, base, setupOutputs(stage))) continue;
    if (await isAncestor(bench.repository, stage.commit, base)) return stage;
    unrelated ??= stage;
  }
  return unrelated;
}

async function changesSetup(
  { repository, policy }: Workbench,
  from: string,
  to: string,
  isOutput: (path: string) => boolean = () => false,
): Promise<boolean> {
  if (!policy.setup) return false;
  const isInput = matcher(policy.setup_inputs);
  return (await rawChanges(repository, from, to)).some(({ path, after }) => {
    const text = textPath(path);
    return after?.mode === MODE.submodule || isOutput(text) || isInput(posix.relative(`/${policy.folder}`, `/${text}`));
  });
}

async function bareCheckout(
  bench: Workbench,
  base: string,
  request: PrepareRequest,
): Promise<Pick<Stage, 'commit' | 'layer'>> {
  const { layer } = await prepareBase(
    { ...bench, policy: { ...bench.policy, setup: undefined } },
    { ...request, base },
  );
  return { commit: base, layer: layer.key };
}

async function setUp(
  bench: Workbench,
  recipe: string,
  bare: Pick<Stage, 'commit' | 'layer'>,
  commit: string,
  request: PrepareRequest,
): Promise<Stage> {
  const { policy } = bench;
  const key = sha256(`${bare.layer} ${recipe} ${commit}`);
  const result = await makeLayer(bench, bare, commit, key, request, async (checkout) => {
    if (commit !== bare.commit) await checkOut(checkout);
    return runSetup(checkout, { ...policy, setup: policy.setup as string }, request.log());
  });
  return { commit, layer: key, moves: 0, ...result };
}

async function makeLayer<T>(
  { driver, repository, holder }: Workbench,
  below: Pick<Stage, 'commit' | 'layer'> | undefined,
  commit: string,
  key: string,
  { id, signal }: PrepareRequest,
  fill: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const layer = below && { key: below.layer };
  const checkLayer = layer && (await guardLayer(driver, layer));
  const sandbox = await driver.open({ id, holder, layer, signal });
  try {
    const result = await fill({ runner: sandbox, repository, commit, layerCommit: below?.commit, signal }).finally(
      checkLayer,
    );
    await sandbox.freeze(key);
    return result;
  } catch (error) {
    await sandbox.destroy();
    throw error;
  }
}
