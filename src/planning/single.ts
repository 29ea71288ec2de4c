import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { assessRisk } from '../admission/risk.js';
import { whyUnpassable } from '../admission/unpassable.js';
import { parseSpec } from '../config/spec.js';
import { specText } from '../config/typed/write.js';
import { entriesAt, MODE } from '../git/objects.js';
import { takeBaseline } from '../grading/baseline.js';
import { readerOf } from '../grading/context.js';
import { describeFaults, faultsIn } from '../grading/faults.js';
import { writeDurably } from '../host/files.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { prepare, type Session } from '../jobs/session.js';
import type { DraftTerms } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import { explain, InputError } from '../model/errors.js';
import type { PlanAnswer, Spec, TestRun } from '../model/formats.js';
import { isWithin } from '../model/glob-relations.js';
import { matcher } from '../model/globs.js';
import type { Plan, Proposal, RedTests } from '../model/plan.js';
import { visibleSpec } from '../model/redact-spec.js';
import { paragraphs } from '../model/spec-text.js';
import { listed } from '../model/text.js';
import { type Checked, checkFormat } from '../model/validate.js';
import { isCancelled, record } from './journal.js';
import type { Reading } from './proposal.js';

// A plan with `terms` drafts a single spec from words that may be a stranger's. The planner has read those words, so
// nothing that it answers is trusted: the terms are enforced here.

const ALLOWED_KEYS = ['goal', 'done', 'scope', 'context', 'tests'];
/** Relay sets these itself, whatever the planner says. */
const FIXED_KEYS = ['id', 'risk'];

/** A planner's answer counts only if its spec keeps to the terms, and Relay has seen its tests fail on `base`. */
export async function readSingle(
  session: Session,
  plan: Plan & { terms: DraftTerms },
  answer: string | undefined,
  base: string,
): Promise<Checked<Reading>> {
  const read = specIn(answer, plan);
  if (!read.ok || typeof read.value === 'string')
    return read.ok ? { ok: true, value: { question: read.value as string } } : read;
  const spec = read.value;
  const problems = await breaches(session.runtime, spec, plan.terms, base);
  if (problems.length > 0) return { ok: false, problems };

  const red: RedTests = { base };
  for (const kind of ['visible', 'hidden'] as const) {
    const tests = (spec.tests ?? []).filter(({ hidden = false }) => hidden === (kind === 'hidden'));
    if (tests.length === 0) continue;
    red[kind] = await failureOn(session, base, { ...spec, tests }, kind);
    if (!red[kind]) problems.push(`its ${kind} tests already pass on the base, or the test command does not run them`);
  }
  if (problems.length > 0) return { ok: false, problems };
  const context = paragraphs(spec.context, plan.request);
  const proposal: Proposal = { goal: spec.goal, done: spec.done, spec: { ...spec, context } };
  return { ok: true, value: { proposal, sha256: sha256(JSON.stringify(proposal)), dispositions: [], red } };
}

/** The spec in an answer, or its question. */
function specIn(text: string | undefined, { id, terms }: Plan & { terms: DraftTerms }): Checked<Spec | string> {
  const refuse = (problem: string): Checked<never> => ({ ok: false, problems: [problem] });
  let answer: PlanAnswer;
  try {
    answer = { ...JSON.parse(text ?? '') };
  } catch {
    return refuse('no JSON was written to $RELAY_OUTPUT');
  }
  if (answer.status === 'blocked')
    return answer.question ? { ok: true, value: String(answer.question) } : refuse('`blocked` needs a question');
  if (!answer.spec) return refuse('it needs `spec`');
  const given = Object.entries(answer.spec).filter(([key]) => !FIXED_KEYS.includes(key));
  const others = given.filter(([key, value]) => !ALLOWED_KEYS.includes(key) && String(value) !== '');
  if (others.length > 0) return refuse(`a draft may not set ${listed(others.map(([key]) => `\`${key}\``))}`);
  const kept = Object.fromEntries(given.filter(([key]) => ALLOWED_KEYS.includes(key)));
  const checked = checkFormat('spec', { id, ...kept, risk: terms.risk });
  try {
    // The terms are held against globs and paths in the form that the gates will see.
    return checked.ok ? { ok: true, value: parseSpec(Buffer.from(specText(checked.value)), 'spec') } : checked;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refuse(explain(error));
  }
}

async function breaches(
  { config, repository }: Runtime,
  spec: Spec,
  terms: DraftTerms,
  base: string,
): Promise<string[]> {
  const { policy } = config;
  const { tests = [] } = spec;
  const inBase = async (paths: string[], mode?: string): Promise<string[]> => {
    const entries = await entriesAt(
      repository,
      base,
      paths.map((path) => join(policy.folder, path)),
    );
    return paths.filter((path) => {
      const entry = entries.get(join(policy.folder, path));
      return entry && (!mode || entry.mode === mode);
    });
  };
  const hidden = tests.filter((test) => test.hidden);
  // Visible tests are delivered, so they count as part of the change.
  const outside = [
    ...spec.scope.filter((glob) => !isWithin(glob, terms.scope)),
    ...tests.flatMap((test) => (test.hidden || matcher(terms.scope)(test.path) ? [] : test.path)),
  ];
  const { raisedBy } = await assessRisk({ ...spec, scope: [] }, policy, inBase);
  const unpassable = await whyUnpassable({ name: 'spec', spec }, policy, (paths) => inBase(paths, MODE.folder));
  // The goal, the criteria and the visible tests reach the forge.
  const shown = JSON.stringify(visibleSpec(spec));
  const leaks = hidden.some(({ path, content }) =>
    [path, content.trim()].some((part) => shown.includes(JSON.stringify(part).slice(1, -1))),
  );
  return [
    outside.length > 0 && `${listed(outside)} lies outside the widest scope, ${listed(terms.scope)}`,
    hidden.length === 0 && 'it needs at least one hidden test',
    raisedBy,
    unpassable && explain(unpassable),
    leaks && 'what the worker sees holds the path or the text of a hidden test',
  ].flatMap((problem) => problem || []);
}

/** How the spec's tests fail on the base. Undefined if they do not. */
async function failureOn(session: Session, base: string, spec: Spec, kind: string): Promise<string | undefined> {
  const bench = benchOf(session.runtime);
  const place = {
    evidence: session.evidence.within(kind),
    id: `${session.id}-${kind}`,
    signal: session.context.signal,
  };
  const context = { bench, prepared: await prepare(session, base), spec, ...place };
  const { proves, runs } = await takeBaseline(context);
  if (proves !== 'red') return undefined;
  const faults = await faultsIn(runs.at(-1) as TestRun, { policy: bench.policy, read: readerOf(context) });
  return session.evidence.redact(await describeFaults(faults, 3));
}

/** Puts the spec in the inbox, unsigned, which ends the plan. A file that is there already is the owner's to keep. */
export async function fileSingle({ home, store }: Runtime, { id, proposal }: Plan): Promise<void> {
  const [file, text] = [join(home.inbox, `${id}.yaml`), specText(proposal?.spec as Spec)];
  if (!existsSync(file)) await writeDurably(file, text);
  store.transaction(() => isCancelled(store, id) || record(store, id, { type: 'plan_filed', sha256: sha256(text) }));
}
