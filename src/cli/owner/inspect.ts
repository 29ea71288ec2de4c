import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSpecFile, readSpecFile, type SpecFile } from '../../admission/inbox.js';
import { type Assessment, assessRisk } from '../../admission/risk.js';
import { whyUnpassable } from '../../admission/unpassable.js';
import { workersFor } from '../../config/agents.js';
import type { Home } from '../../config/home.js';
import { isFolder } from '../../config/policy.js';
import type { Config } from '../../model/config.js';
import { InputError } from '../../model/errors.js';
import type { RedTests } from '../../model/plan.js';
import { counted, oneLine } from '../../model/text.js';
import { findPlan } from '../../planning/journal.js';
import { withStore } from '../audit/target.js';
import { type Span, styled } from '../output.js';

export interface Inspected extends SpecFile, Assessment {
  path: string;
  /** Where these very bytes are a planner's draft. */
  red?: RedTests;
}

type Project = { home: Home; config: Config };

/** Reads a spec and, given a project, finds the risk that its gates will see. */
export async function inspectSpec(path: string, project?: Project): Promise<Inspected> {
  const file = await readSpecFile(path, path);
  if (!file)
    throw new InputError(
      `There is no file ${path}${path.includes('/') || isSpecFile(path) ? '' : ', nor a spec with that id in the inbox'}.`,
      { fix: '`relay new ID` starts a spec.' },
    );
  return inspectFile(file, path, project);
}

export async function inspectFile(file: SpecFile, path: string, project?: Project): Promise<Inspected> {
  const { spec } = file;
  if (!project) return { ...file, path, risk: spec.risk };

  const { home, config } = project;
  workersFor(config, spec.worker);
  const root = join(config.repo, config.policy.folder);
  const foldersAmong = async (paths: string[]): Promise<string[]> => paths.filter((one) => isFolder(join(root, one)));
  const unpassable = await whyUnpassable({ name: path, spec }, config.policy, foldersAmong);
  if (unpassable) throw unpassable;
  const plan = existsSync(home.database) ? await withStore(home, (store) => findPlan(store, spec.id)) : undefined;
  const red = (plan?.filed === file.sha256 && plan.red) || undefined;
  return { ...file, path, red, ...(await assessRisk(spec, config.policy, (paths) => inBase(home, config, paths))) };
}

async function inBase(home: Home, config: Config, paths: string[]): Promise<string[]> {
  const [{ currentBase }, { entriesAt }, { openRepository }] = await Promise.all([
    import('../../delivery/base.js'),
    import('../../git/objects.js'),
    import('../../git/repository.js'),
  ]);
  const project = { home, config, repository: await openRepository({ repo: config.repo, mirror: home.mirror }) };
  const fromTop = (path: string): string => join(config.policy.folder, path);
  const entries = await entriesAt(project.repository, (await currentBase(project)).commit, paths.map(fromTop));
  return paths.filter((path) => entries.has(fromTop(path)));
}

export function redLines({ base, visible, hidden }: RedTests): string[] {
  return Object.entries({ visible, hidden }).flatMap(([kind, failure]) =>
    failure ? `The ${kind} tests fail on ${base.slice(0, 12)}. ${oneLine(failure, 400)}` : [],
  );
}

/** All that the signature will cover, a line at a time. Of a test, only its path and length. */
export function describeSpec(
  { spec, risk, raisedBy, sha256, defaulted, red }: Inspected,
  feedback: string[] = [],
): Span[][] {
  const hiddenMark = (hidden?: boolean): string => (hidden ? ' (hidden)' : '');
  const rows: [string, string[] | undefined][] = [
    ['goal', [spec.goal]],
    ['done', spec.done],
    ['risk', [raisedBy ? `high, because ${raisedBy}` : `${risk}${defaulted.includes('risk') ? ' (filled in)' : ''}`]],
    ['scope', defaulted.includes('scope') ? ['** (filled in: all that is not locked)'] : spec.scope],
    ['may change', spec.may_change],
    ['worker', spec.worker && [spec.worker.join(', then ')]],
    ['proof', spec.proof && [spec.proof === 'none' ? 'none: no test need fail without the change' : spec.proof]],
    [
      'tests',
      spec.tests?.map(
        ({ path, content, hidden }) =>
          `${path}, ${counted(content.trimEnd().split('\n').length, 'line')}${hiddenMark(hidden)}`,
      ),
    ],
    [
      'checks',
      spec.checks?.map(
        ({ run, stdout, exact, hidden }) =>
          `${run.trimEnd()}${stdout === undefined ? '' : ` → ${exact ? 'exactly ' : ''}${oneLine(JSON.stringify(stdout))}`}${hiddenMark(hidden)}`,
      ),
    ],
    ['on the base', red && redLines(red)],
    ['depends on', spec.depends_on],
    ['context', spec.context ? [spec.context.trimEnd()] : []],
    ['feedback', feedback],
    ['sha256', [sha256]],
  ];
  // Every line of a value is indented, so that none can pose as another row.
  const lines = rows.flatMap(([label, values = []]) =>
    values
      .flatMap((value) => value.split('\n'))
      .map((line, index) => [styled('dim', `  ${(index === 0 ? label : '').padEnd(12)}`), line]),
  );
  return [[styled('bold', spec.id)], ...lines];
}
