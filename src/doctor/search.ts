import { join } from 'node:path';
import { applyPolicy } from '../config/policy.js';
import { flagPlace } from '../config/typed/read.js';
import { entryFor } from '../gateway/allow-list.js';
import { ownerRegistryHosts } from '../gateway/registries.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import type { Policy, PolicySection } from '../model/formats.js';
import type { Folder } from '../runners/project/folder.js';
import { additions, type Change, detectedChanges, extended, remediesFor, withoutSuites } from './candidates.js';
import { RUNS, type Survey, surveyBase, type Watch } from './survey.js';

/** Each may cost an install. */
const MAX_TRIALS = 12;

export interface Search {
  runtime: Runtime;
  project: Folder;
  base: string;
  watch: Watch;
  /** The lines of relay.yaml that are commented out. */
  comments: string;
  /** Whether the owner lets setup reach a host that only the repository names. */
  mayReach(host: string): Promise<boolean>;
}

/** A policy that was tried. Its first change is the owner's own policy, and its last is itself. */
export interface Trial {
  changes: Change[];
  section: PolicySection;
  policy: Policy;
  survey: Survey;
}

export function policyOf({ runtime: { config } }: Search, section: PolicySection): Policy {
  return applyPolicy(section, flagPlace('The policy'), config.repo, config.policy.folder);
}

export async function tryPolicy(search: Search, changes: Change[], quick = true): Promise<Trial> {
  const { section } = changes.at(-1) as Change;
  const policy = policyOf(search, section);
  const survey = await surveyBase({ ...benchOf(search.runtime), policy }, search.base, search.watch, { quick });
  return { changes, section, policy, survey };
}

/** Compared in order: how far it gets, whether a change could pass at all, how many tests pass, and how few fail. */
function strengthOf({ survey: { stage, problem, flaw, passed, red, unloaded } }: Trial): number[] {
  const isUsable = !problem && !flaw && (passed > 0 || unloaded.length === 0);
  return [['setup', 'build', 'tests'].indexOf(stage), Number(isUsable), passed, -red.length];
}

export function compareTrials(a: Trial, b: Trial): number {
  const other = strengthOf(b);
  return (
    strengthOf(a)
      .map((value, index) => value - (other[index] as number))
      .find(Boolean) ?? 0
  );
}

/** Whether it judges test by test, and all its tests load. */
export function works({ survey }: Trial): boolean {
  return !survey.problem && !survey.flaw && survey.passed > 0 && survey.unloaded.length === 0;
}

/** Tries the owner's policy, and then changes to the strongest so far, until all tests pass or nothing is left to try. */
export async function searchPolicies(search: Search, section: PolicySection): Promise<Trial> {
  const { project, watch } = search;
  const start = [{ why: '', section }];
  let best = await tryPolicy(search, [
    ...start,
    ...additions(project, section, policyOf(search, section), search.comments),
  ]);
  const tried = new Set([JSON.stringify(best.policy)]);
  const waiting: { from: Trial; change: Change; isLastResort: boolean }[] = [];
  const wait = (from: Trial, changes: Change[], isLastResort = false): void =>
    void waiting.push(...changes.map((change) => ({ from, change, isLastResort })));
  const follow = async (from: Trial): Promise<void> => {
    if (from.survey.log === '' && !from.survey.problem) return;
    wait(from, [...(await hostChanges(search, from)), ...remediesFor(project, from.section, from.policy, from.survey)]);
    wait(from, withoutSuites(from.section, from.policy, from.survey), true);
  };
  if (!works(best)) wait(best, detectedChanges(project, best.section));
  await follow(best);

  while (tried.size < MAX_TRIALS && !(works(best) && best.survey.red.length === 0)) {
    // The sort is stable, so equals keep the order in which they were offered.
    waiting.sort((a, b) => Number(a.isLastResort) - Number(b.isLastResort) || compareTrials(b.from, a.from));
    const next = waiting.shift();
    if (!next || (next.isLastResort && !best.survey.problem && !best.survey.flaw)) break;
    const key = JSON.stringify(policyOf(search, next.change.section));
    if (tried.has(key)) continue;
    tried.add(key);
    watch.onStage(`Trying another policy. ${next.change.why.replace(/\.$/, '')}`);
    const trial = await tryPolicy(search, [...next.from.changes, next.change]);
    const gain = compareTrials(trial, next.from);
    // A policy that does not run yet may need two changes. And a new runner has its own install to get right.
    const isNewRunner =
      trial.section.preset !== next.from.section.preset || trial.section.test !== next.from.section.test;
    if (gain > 0 || isNewRunner || (gain === 0 && !works(trial))) await follow(trial);
    if (compareTrials(trial, best) > 0) best = trial;
  }
  return best;
}

/** The owner's own registries need no further consent: `relay init` lists them too. */
async function hostChanges({ runtime: { config }, mayReach }: Search, trial: Trial): Promise<Change[]> {
  const { section, policy, survey } = trial;
  const refused = survey.refusedHosts.filter(({ host }) => host !== '*').map(entryFor);
  if (refused.length === 0 || works(trial)) return [];
  const folders = [...new Set(['', ...policy.suites.map(({ folder }) => folder)])];
  const own = (
    await Promise.all(folders.map((one) => ownerRegistryHosts(join(config.repo, policy.folder, one))))
  ).flat();
  if (refused.some((host) => own.includes(host)))
    return [
      {
        why: 'Setup needs the registries that your package manager uses.',
        section: extended(section, 'allow_hosts', own),
      },
    ];
  const allowed: string[] = [];
  for (const host of refused) if (await mayReach(host)) allowed.push(host);
  return [
    { why: 'Setup needs these hosts, and you allowed them.', section: extended(section, 'allow_hosts', allowed) },
  ];
}

/** Runs the trial often enough to tell flaky tests, and lists those, the failing ones and what the build writes. */
export async function settle(search: Search, found: Trial): Promise<Trial> {
  const isCut = found.survey.runs < RUNS && !found.survey.problem && !found.survey.flaw;
  const trial = isCut ? await tryPolicy(search, found.changes, false) : found;
  const { survey } = trial;
  if (survey.problem || survey.flaw) return trial;
  // Where nothing passes, the policy is likelier at fault than every test.
  const red = survey.passed > 0 ? survey.red : [];
  const changes = [...trial.changes];
  for (const [key, items, why] of [
    ['known_failing', red, `These failed in all ${RUNS} runs of the base.`],
    ['flaky', survey.flaky, `These failed in some of ${RUNS} runs of the base.`],
    ['generated', survey.generated, 'The build writes these tracked files.'],
  ] as const) {
    changes.push({ why, section: extended((changes.at(-1) as Change).section, key, items) });
  }
  const { section } = changes.at(-1) as Change;
  const left = { red: red.length > 0 ? [] : survey.red, flaky: [], generated: [] };
  return { changes, section, policy: policyOf(search, section), survey: { ...survey, ...left } };
}
