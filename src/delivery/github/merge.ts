import { setTimeout as sleep } from 'node:timers/promises';
import { NotYet, Refusal } from '../../model/errors.js';
import { counted } from '../../model/text.js';
import type { Merge } from '../forge.js';
import { type Connection, mergeObstacle } from '../forge-api.js';
import { hasStatus } from '../transport.js';
import type { Client } from './client.js';
import { protection } from './rules.js';

/** `unstable`: only a check that is not required fails. */
const MERGEABLE = ['clean', 'unstable', 'has_hooks'];
/** GitHub works out whether a pull request can be merged in the background, once it is asked. */
const LOOKS = 8;

/** The merge call lets an administrator or a bypass actor past the rules with no flag, so Relay asks first what they say. */
export async function merge(client: Client, { pull, commit, title }: Merge, { signal }: Connection): Promise<void> {
  const { pulls } = client.octokit.rest;
  const at = { ...client.at, pull_number: pull.number };
  const rules = await protection(client, pull.target);
  const obstacle = mergeObstacle(pull.target, rules);
  if (obstacle) throw new Refusal(obstacle.message, { fix: obstacle.fix });

  for (let looks = 1; ; looks += 1) {
    const { mergeable_state: state, head, html_url: url, draft } = (await pulls.get(at)).data;
    const isKnown = state !== 'unknown' && head.sha === commit;
    if (draft) throw new Refusal(`${url} is a draft.`, { fix: 'Mark it as ready for review.' });
    if (isKnown && MERGEABLE.includes(state)) break;
    if (isKnown && state === 'blocked') {
      const wanted = [rules.approvals && counted(rules.approvals, 'approval'), rules.signed && 'verified signatures'];
      const blocked = `The rules of ${pull.target} block ${url}`;
      if (!wanted.some(Boolean)) throw new NotYet(`${blocked}. Its page says which one.`);
      throw new Refusal(`${blocked}. They require ${wanted.filter(Boolean).join(' and ')}.`, {
        fix: 'Relay bypasses no rule, and can merge it once they are met.',
      });
    }
    if (isKnown) throw new Refusal(`GitHub cannot merge ${url}: it is ${state === 'dirty' ? 'in conflict' : state}.`);
    if (looks === LOOKS) throw new NotYet(`GitHub is still working out whether ${url} can be merged.`);
    await sleep(1000, undefined, { signal });
  }

  const text = { commit_title: title, commit_message: `Merges ${commit}.` };
  await pulls.merge({ ...at, sha: commit, merge_method: rules.methods[0], ...text }).catch((error: unknown) => {
    const isRace = hasStatus(error, 405) && /base branch was modified/i.test(error.detail);
    throw isRace ? new NotYet(`${pull.target} has just moved.`, { fix: 'Try again.' }) : error;
  });
}
