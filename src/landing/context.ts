import type { Ci, Forge } from '../delivery/forge.js';
import { openForge } from '../delivery/open.js';
import type { RunOptions } from '../jobs/run-job.js';
import type { Runtime } from '../jobs/runtime.js';
import { followTeamPolicy } from '../jobs/team-policy.js';
import { NotYet, Refusal } from '../model/errors.js';
import { pausedByOwner } from '../store/pause.js';
import type { ExaminationKind } from './examination-state.js';

/** Held from the last look at the branches until one has moved, so that no two of Relay's merges cross. */
export const BRANCHES_LEASE = 'branches';

/** Held through the examination of a promotion, a train, a revert or upkeep. Single merges go on meanwhile. */
export const PROMOTION_LEASE = 'promotion';

/** Who asks for a merge or a promotion. */
export type By = 'owner' | 'grant';

export interface LandingOptions extends RunOptions {
  /** Told of each stage that takes time. */
  tell?: (news: string) => void;
  /** The daemon leaves examinations to its scheduler, and notes here those that it waits for. Others run them. */
  awaited?: Set<ExaminationKind>;
}

export interface Landing extends Runtime, LandingOptions {
  tell: (news: string) => void;
  forge: Forge;
}

/** A wait on Relay itself, which has caps and needs of its own. */
export class InProgress extends NotYet {}

/** For CI that is neither green nor red. Where only the owner can change that, it is no wait. */
export function notGreen({ reason, unconfigured }: Ci, about = ''): Refusal {
  return unconfigured ? new Refusal(about + reason) : new NotYet(about + reason);
}

export async function openLanding(runtime: Runtime, options: LandingOptions): Promise<Landing> {
  const log = (news: string): void => runtime.log.info(news);
  const config = await followTeamPolicy(runtime);
  return { ...runtime, ...options, config, tell: options.tell ?? log, forge: await openForge(runtime, options.signal) };
}

/** Nothing lands while Relay is paused, however far the work had come. */
export function demandUnpaused({ store, askedAt }: Landing): void {
  if (pausedByOwner(store, askedAt)) throw new InProgress('Relay is paused.', { fix: '`relay resume` goes on.' });
}
