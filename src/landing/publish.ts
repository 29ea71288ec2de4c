import type { Pull } from '../delivery/forge.js';
import { acceptedTips, restsOnDropped } from '../delivery/known-tips.js';
import { specBody, specTitle } from '../delivery/pull-body.js';
import { checkpointToken } from '../evidence/checkpoint.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import { InProgress, type Landing } from './context.js';
import type { Passed } from './passed.js';
import { propose } from './propose.js';
import { type Series, subjectOf } from './records.js';

export function mergeSeries(id: string): Series {
  return { kind: 'merge', name: id };
}

export const OUTDATED = 'The history that the work was built on has been rewritten.';

export function isOutdated(landing: Landing, { id, base }: Passed): Promise<boolean> {
  const launchedAt = landing.store.last({ subject: specSubject(id), type: 'attempt_started' })?.seq ?? 0;
  return restsOnDropped(landing, base, launchedAt, () => acceptedTips(landing, landing.forge));
}

/** The pull request for passed work, pushed and opened or updated if that is still to do. */
export function publish(landing: Landing, passed: Passed, ours: readonly string[]): Promise<Pull> {
  const { home, store, config, forge } = landing;
  const { id, commit, branch: head, spec, result } = passed;
  const target = config.integration;
  if (!forge.hosted) return forge.pull({ number: 0, head, target });
  // Relay's own rebuild or revision carries on a pull request. A retry, or an edited spec, is the owner starting afresh.
  const { rebuilds, revisions } = (store.spec(id) as SpecRecord).budget;
  const carriesOn = rebuilds + revisions > 0;
  return propose(landing, {
    subject: subjectOf(mergeSeries(id)),
    version: `${result.attempt} ${commit}`,
    proposal: () => ({ head, target, title: specTitle(spec), body: specBody(passed, checkpointToken(home, store)) }),
    settles: ({ state }, sameVersion) => state === 'merged' || sameVersion || carriesOn,
    prepare: async (): Promise<void> => {
      const tips = await acceptedTips(landing, forge);
      if (await isOutdated(landing, passed)) throw new InProgress(OUTDATED);
      // The one change to this branch that is not a pull request: making it, at main.
      if (!tips.integration) await forge.push(target, tips.main, []);
      await forge.push(head, commit, ours);
      const gates = result.reviewed ? 'Graded and reviewed' : 'Graded, not reviewed';
      await forge.markPassed(commit, 'relay', `${gates}: ${id}/${result.attempt}`);
    },
  });
}
