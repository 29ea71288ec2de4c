import type { Writable } from 'node:stream';
import { isAncestor } from '../git/base.js';
import { rawChanges } from '../git/diff.js';
import { MODE, textPath } from '../git/tree.js';
import { TailSink } from '../host/streams.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import type { Derivation, ShownRef, Stage } from '../model/formats.js';
import type { Layer } from '../sandbox/sandbox.js';
import type { Workbench } from './bench.js';
import { checkOut } from './checkout.js';
import { GIT_STATE, inProject, isFolder, isOutdated } from './derivation.js';
import type { Checkout } from './drift.js';
import { KeyedMutex } from './keyed-mutex.js';
import { guardLayer } from './layer-guard.js';
import { refsAt } from './refs.js';
import { runSetup, SetupFailure, type SetupResult } from './setup.js';
import { MAX_MOVES, StageList } from './stages.js';

/** A checkout with its dependencies, frozen. `layer.key` covers the commit, the refs, the setup and the toolchain. */
export interface Prepared extends SetupResult, Pick<Stage, 'derivation'> {
  base: string;
  refs: ShownRef[];
  layer: Layer;
  /** What the layer has checked out: the base, or a commit for which setup makes something else. */
  commit: string;
}

export interface PrepareRequest {
  id: string;
  /** Called only if setup runs. */
  log: () => Writable;
  signal?: AbortSignal;
}

/** What one layer is to hold. */
interface Order extends PrepareRequest {
  commit: string;
  refs: ShownRef[];
}

type Below = Pick<Stage, 'commit' | 'layer'>;

/** Raise this when the content of a layer changes, so that older ones are not used. */
const LAYER_FORMAT = 1;

const setupMutex = new KeyedMutex();

/**
 * Setup installs only if no layer has the same inputs. Otherwise the nearest layer is moved to the base, and what setup
 * derives follows it. `refs` are those that an attempt was launched with; by default, the owner's as they are now.
 */
export async function prepareBase(
  bench: Workbench,
  request: PrepareRequest & { base: string; refs?: ShownRef[] },
): Promise<Prepared> {
  const { base } = request;
  const [recipe, refs] = await Promise.all([recipeOf(bench), request.refs ?? refsAt(bench, base)]);
  const order = { ...request, commit: base, refs };
  const stages = new StageList(bench.cacheDir, recipe);
  const afresh = (): Promise<Stage> => setUp(bench, recipe, base, order);
  const stage = await findOrMake(bench, stages, order, {}, async () => {
    const near = await nearestStage(bench, await stages.read(), base);
    if (!near && bench.policy.setup) return afresh();
    if (near?.derivation) {
      const { offline, reads } = near.derivation;
      const onlyRefsDiffer = near.commit === base && reads?.includes(GIT_STATE);
      if (onlyRefsDiffer || (await changesDerived(bench, near, base))) {
        if (!offline) return afresh();
        return derive(bench, near, order, true).catch((error) =>
          error instanceof SetupFailure ? afresh() : Promise.reject(error),
        );
      }
    }
    const key = keyOf(near?.layer ?? recipe, order);
    await inSandbox(bench, near, order, key, (checkout) => checkOut(checkout, { exclusive: true }));
    return { outputs: [], hosts: [], ...near, commit: base, layer: key, moves: near ? near.moves + 1 : 0 };
  });
  return preparedAs(stage, base, refs);
}

/**
 * What setup gives for `commit`. That is a candidate's code, so no other candidate or base ever gets the layer.
 * A `variant` of the prepared commit keeps its packages, whatever it asks for.
 */
export async function prepareFor(
  bench: Workbench,
  prepared: Prepared,
  request: PrepareRequest & { commit: string; variant?: boolean },
): Promise<Prepared> {
  const { base, refs, derivation } = prepared;
  const { commit, variant } = request;
  const installs = !variant && (await changesSetup(bench, prepared.commit, commit));
  if (!installs && (commit === prepared.commit || !(await changesDerived(bench, prepared, commit)))) return prepared;
  const order = { ...request, refs };
  const recipe = sha256(`candidates ${await recipeOf(bench)}`);
  const over = installs || !derivation?.offline ? undefined : prepared.layer.key;
  try {
    const stage = await findOrMake(bench, new StageList(bench.cacheDir, recipe), order, { over }, async () =>
      over
        ? derive(bench, { ...prepared, layer: over, moves: 0, hosts: [] }, order)
        : setUp(bench, recipe, base, order),
    );
    return preparedAs(stage, base, refs);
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

function preparedAs({ commit, layer, outputs, hosts, derivation }: Stage, base: string, refs: ShownRef[]): Prepared {
  return { base, refs, commit, layer: { key: layer }, outputs, hosts, derivation };
}

async function recipeOf({ driver, policy }: Workbench): Promise<string> {
  const { driver: kind, uid, toolchain, env, mounts, user_namespaces } = await driver.facts();
  const { rules, setup, setup_inputs, setup_derives, folder } = policy;
  const installs = setup ? [setup, setup_inputs, setup_derives, folder, toolchain, env, mounts, user_namespaces] : [];
  return sha256(JSON.stringify([LAYER_FORMAT, rules, kind, uid, ...installs]));
}

function keyOf(origin: string, { commit, refs }: Order): string {
  return sha256(JSON.stringify([origin, commit, refs]));
}

/** `over` is the layer that the stage must have been made on, where that matters. */
async function findOrMake(
  { driver }: Workbench,
  stages: StageList,
  { commit, refs, signal }: Order,
  { over }: { over?: string },
  make: () => Promise<Stage>,
): Promise<Stage> {
  const context = sha256(JSON.stringify([refs, over]));
  const find = async (): Promise<Stage | undefined> => {
    const stage = (await stages.read()).find((one) => one.commit === commit && one.context === context);
    return stage && (await driver.findLayer(stage.layer)) && stage;
  };
  const makeOnce = async (): Promise<Stage> => {
    const made = (await find()) ?? { ...(await make()), context };
    await stages.add(made);
    return made;
  };
  // Installs wait for each other, since one may serve the next. An offline run serves only its own commit.
  return (await find()) ?? setupMutex.run(over ? `${over} ${commit}` : stages.file, signal, makeOnce);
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
  const isInput = inProject(policy, policy.setup_inputs);
  return (await rawChanges(repository, from, to)).some(({ path, after }) => {
    const text = textPath(path);
    return after?.mode === MODE.submodule || isOutput(text) || isInput(text);
  });
}

async function changesDerived(
  { repository, policy }: Workbench,
  { commit, derivation }: Pick<Stage, 'commit' | 'derivation'>,
  to: string,
): Promise<boolean> {
  return derivation !== undefined && isOutdated(policy, derivation, await rawChanges(repository, commit, to));
}

/** The whole setup, on a bare checkout of the base that is brought to the order's commit. */
async function setUp(bench: Workbench, recipe: string, base: string, order: Order): Promise<Stage> {
  const { policy } = bench;
  const { commit } = order;
  const bare = await prepareBase({ ...bench, policy: { ...policy, setup: undefined } }, { ...order, base });
  const layer = keyOf(`${bare.layer.key} ${recipe}`, order);
  const started = performance.now();
  const { outputs, hosts, derived } = await inSandbox(
    bench,
    { commit: base, layer: bare.layer.key },
    order,
    layer,
    async (checkout) => {
      if (commit !== base) await checkOut(checkout);
      return runSetup(checkout, policy, order.log());
    },
  );
  const stage = { commit, layer, moves: 0, outputs, hosts };
  if (!derived) return stage;
  const known = { ...derived, ms: Math.round(performance.now() - started) };
  return { ...stage, derivation: { ...known, offline: await worksOffline(bench, stage, known, order) } };
}

/**
 * Tries setup again on the same commit with no network. Only if it then reads and makes all that it did before can a
 * later offline run stand for a fresh clone's setup, and its failure be laid to the change.
 */
async function worksOffline(
  bench: Workbench,
  stage: Below,
  { reads = [], ms }: Omit<Derivation, 'offline'>,
  order: Order,
): Promise<boolean> {
  // A script may wait for the network for ever.
  const limit = AbortSignal.timeout(3 * ms + 60_000);
  const signal = AbortSignal.any([limit, ...(order.signal ? [order.signal] : [])]);
  try {
    const { derived, remadeAll } = await inSandbox(bench, stage, { ...order, signal }, undefined, (checkout) =>
      runSetup(checkout, bench.policy, new TailSink(1), true),
    );
    const again = new Set(derived?.reads);
    return remadeAll && reads.every((path) => isFolder(path) || again.has(path));
  } catch (error) {
    if (order.signal?.aborted || !(error instanceof SetupFailure || limit.aborted)) throw error;
    return false;
  }
}

/** Moves a layer to the order's commit, and has setup make again, offline, what it derives. */
async function derive(bench: Workbench, below: Stage, order: Order, exclusive = false): Promise<Stage> {
  const layer = keyOf(`derived ${below.layer}`, order);
  const { outputs, derived } = await inSandbox(bench, below, order, layer, async (checkout) => {
    await checkOut(checkout, { exclusive });
    return runSetup(checkout, bench.policy, order.log(), true);
  });
  const before = below.derivation as Derivation;
  // A tool with a cache of its own may not have read again what it still depends on.
  const reads = before.reads &&
    (!derived || derived.reads) && [...new Set([...before.reads, ...(derived?.reads ?? [])])];
  const { commit } = order;
  return { commit, layer, moves: below.moves + 1, outputs, hosts: below.hosts, derivation: { ...before, reads } };
}

/** With a `key`, what `fill` leaves becomes that layer. */
async function inSandbox<T>(
  { driver, repository, policy, holder }: Workbench,
  below: Below | undefined,
  { id, commit, refs, signal }: Order,
  key: string | undefined,
  fill: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const layer = below && { key: below.layer };
  const checkLayer = layer && (await guardLayer(driver, layer));
  const runner = await driver.open({ id, holder, layer, signal });
  try {
    const place = { runner, repository, asClone: Boolean(policy.rules), signal };
    const result = await fill({ ...place, commit, layerCommit: below?.commit, refs }).finally(checkLayer);
    await (key ? runner.freeze(key) : runner.destroy());
    return result;
  } catch (error) {
    await runner.destroy();
    throw error;
  }
}
