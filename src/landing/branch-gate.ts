import type { Tips } from '../delivery/base.js';
import type { Ci, Pull } from '../delivery/forge.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { NotYet, Refusal } from '../model/errors.js';
import { type Landing, notGreen } from './context.js';
import { askedBy } from './revise.js';

/** The forge's say on a pull request that has no spec, and so no worker to revise it. */
export async function demandForgeConsent(landing: Landing, pull: Pull, commit: string, target: string): Promise<Ci> {
  const { forge } = landing;
  if (forge.hosted) {
    if (pull.state !== 'open')
      throw new Refusal(`${pull.url} was ${pull.state}.`, { fix: 'Run the command again to go on.' });
    if (pull.target !== target) throw new Refusal(`${pull.url} is no longer against ${target}.`, { fix: 'Close it.' });
    if (pull.commit !== commit) throw new NotYet(`${pull.head} has moved from ${commit}.`);
  }
  const ci = await forge.ci(commit, target, pull.head);
  const about = pull.url ? `${pull.url}: ` : '';
  if (ci.state === 'red') throw new Refusal(about + ci.reason);
  const requests = await forge.changeRequests(pull);
  if (requests.length > 0) {
    const fix = 'No worker revises this pull request. Delete the comment, and make it on that of a spec.';
    throw new Refusal(about + askedBy(requests), { fix: requests.every(({ stands }) => stands) ? undefined : fix });
  }
  if (ci.state === 'waiting') throw notGreen(ci, about);
  return ci;
}

export async function demandUnmoved(landing: Landing, before: Tips, command = 'relay promote'): Promise<void> {
  const now = await acceptedTips(landing, landing.forge);
  const moved = (['main', 'integration'] as const).find((branch) => now[branch] !== before[branch]);
  if (!moved) return;
  throw new NotYet(`${landing.config[moved]} has moved meanwhile, so the tests and the review are void.`, {
    fix: `Run \`${command}\` again.`,
  });
}
