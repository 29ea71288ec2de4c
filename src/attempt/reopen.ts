import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir } from '../evidence/folder.js';
import { unmaskPolicy } from '../evidence/masked-policy.js';
import { commitTree, treeOf } from '../git/objects.js';
import { withTests } from '../grading/candidate.js';
import { allowing, pathsOf } from '../grading/exceptions.js';
import { pathRules, testsOf } from '../grading/paths.js';
import { restoreTests } from '../grading/restore.js';
import { cleanBuild } from '../grading/run.js';
import { TailSink } from '../host/streams.js';
import type { Runtime } from '../jobs/runtime.js';
import { benchOf } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';
import { orThrow, parseFormat } from '../model/validate.js';
import { prepareBase, prepareFor } from '../workspace/prepare.js';
import type { Workspace } from '../workspace/workspace.js';
import { openWorkspace } from '../workspace/workspace.js';
import { workOf } from './latest-work.js';

export interface Reopening {
  id: string;
  attempt: number;
  /** Adds the spec's hidden tests. */
  hidden: boolean;
  signal: AbortSignal;
  tell(news: string): void;
}

/**
 * A sandbox on an attempt's tree as the grader had it: under the recorded policy, with the installed tests restored, and
 * built. It reads the evidence, and writes none.
 */
export async function withAttemptTree<T>(
  runtime: Runtime,
  request: Reopening,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const { home, config, repository } = runtime;
  const { id, attempt, signal, tell } = request;
  const read = (name: string): Promise<Buffer> =>
    readFile(join(attemptDir(home, id, attempt), name)).catch(() => {
      throw new Refusal(`The evidence of ${id}/${attempt} has no ${name}.`, { fix: 'Run `relay verify`.' });
    });
  const launch = orThrow(parseFormat('launch', String(await read('launch.json'))), 'launch.json');
  const stored = orThrow(parseFormat('policy', String(await read('policy.json'))), 'policy.json');
  const policy = unmaskPolicy(stored, config.sandbox.env, (name) => `Put ${name} in \`sandbox.env\` in relay.yaml.`);
  const spec = parseLaunchedSpec(await read('spec'), launch);
  const { base, commit: candidate } = (await workOf(runtime, id, attempt)) ?? {
    base: launch.base,
    commit: launch.base,
  };

  const accepted = pathsOf(runtime.store.progress(id, attempt).rounds.at(-1)?.grade?.accepted ?? [], 'files');
  const rules = pathRules(policy, allowing({ spec, policy }, accepted).spec);
  const visible = await restoreTests(repository, { base, candidate, rules });
  const tests = [...testsOf(policy, spec, 'visible'), ...(request.hidden ? testsOf(policy, spec, 'hidden') : [])];
  const tree = await withTests(repository, base, visible, tests);
  const same = tree === (await treeOf(repository, visible));
  const commit = same
    ? visible
    : await commitTree(repository, { tree, parents: [base], message: "Add the spec's tests" });
  if (visible !== candidate) tell('The tests are put back as the base has them, as they were for grading.');

  const bench = { ...benchOf(runtime), policy };
  const sandbox = `shell-${randomUUID().slice(0, 8)}`;
  const setup = { id: `${sandbox}-setup`, log: () => new TailSink(1), signal };
  const onBase = await prepareBase(bench, { ...setup, base, refs: base === launch.base ? launch.refs : undefined });
  const prepared = await prepareFor(bench, onBase, { ...setup, commit: visible }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    tell(`Its setup fails, so these are the base's dependencies. ${error.message}`);
    return onBase;
  });
  const workspace = await openWorkspace(bench, prepared, { id: sandbox, commit, services: true, signal });
  try {
    const log = new TailSink(2000);
    const build = { command: cleanBuild(policy, prepared), env: { CI: 'true' }, stdout: log, stderr: log, signal };
    if (policy.build && (await workspace.run(build)).exitCode !== 0) tell(`Its build fails:\n${log.text().trimEnd()}`);
    return await use(workspace);
  } finally {
    await workspace.destroy();
  }
}
