import { contains, holdsChange, lastShared, sinceShared } from '../delivery/history.js';
import { acceptRewrite, BRANCHES, observeTips } from '../delivery/known-tips.js';
import { isOnlyWorkOf, landedAt } from '../delivery/unmerge.js';
import { isAncestor } from '../git/base.js';
import { readCommit } from '../git/objects.js';
import { replayCommit } from '../git/rebuild.js';
import { withLease } from '../jobs/lease.js';
import { Refusal } from '../model/errors.js';
import { specIdOf } from '../model/journal.js';
import { listed, oneLine, shellQuote } from '../model/text.js';
import { BRANCHES_LEASE, type Landing } from './context.js';
import { recogniseMerges } from './merged.js';

/** No spec's id starts with an underscore. */
const REBUILT_BRANCH = 'relay/_rebuilt';

export interface Rebuilt {
  /** Specs that were merged and not yet promoted, in their order. Each has to go through the gates again. */
  again: string[];
  /** Specs whose change the owner dropped. */
  dropped: string[];
}

/** Goes on from branches that the owner has rewritten, without what they dropped. Undefined if none was. */
export function rebuild(landing: Landing): Promise<Rebuilt | undefined> {
  const { store, forge } = landing;
  return withLease(landing, BRANCHES_LEASE, async () => {
    const after = store.last({ subject: BRANCHES, type: 'history_dropped' })?.seq;
    const { tips, rewrite } = await observeTips(landing, forge);
    if (!rewrite) return recogniseMerges(landing, tips).then(() => undefined);
    if (rewrite.branch === 'main') {
      tips.integration = await moveOntoMain(landing, rewrite.known.main, tips.main, tips.integration as string);
    }
    await acceptRewrite(landing, rewrite, tips);
    const unmerged = store.entries({ type: 'unmerged', after });
    const specs = (again: boolean): string[] =>
      [...new Set(unmerged.flatMap(({ subject, data }) => (data.again === again && specIdOf(subject)) || []))].filter(
        (id) => store.spec(id)?.state !== 'merged',
      );
    return { again: specs(true), dropped: specs(false) };
  });
}

/** With no daemon to do it: finds out whether the owner has put a rewritten branch back. */
export async function recheckBranches(landing: Landing): Promise<void> {
  await recogniseMerges(landing, (await observeTips(landing, landing.forge)).tips);
}

/** Starts the integration branch anew at `main`, with the owner's own commits on it. Gives its new tip. */
async function moveOntoMain(landing: Landing, oldMain: string, main: string, from: string): Promise<string> {
  const { store, repository, config } = landing;
  const specs = new Set<string>();
  let to = main;
  const unpromoted = (await contains(repository, oldMain, from)) ? [] : await sinceShared(repository, oldMain, from);
  for (const { id, parents } of unpromoted.reverse()) {
    if (await isAncestor(repository, id, main)) continue;
    // What the old main had in another form, as after a squash, is the new main's to keep or drop.
    const [parent] = (await readCommit(repository, id)).parents;
    if (parent && (await holdsChange(repository, oldMain, { base: parent, commit: id }))) continue;
    const landed = landedAt(store, id);
    for (const { spec } of landed) specs.add(spec);
    if (parents > 1 || (await isOnlyWorkOf(landing, id, landed))) continue;
    const replayed = await replayCommit(repository, config.commits, id, to);
    if ('commit' in replayed) {
      to = replayed.commit;
      continue;
    }
    const upstream = (await lastShared(repository, oldMain, from)) ?? oldMain;
    const where = listed(replayed.conflicts.map((path) => oneLine(path)));
    throw new Refusal(
      `Your commit ${id.slice(0, 12)} on ${config.integration} conflicts with the new ${config.main} in ${where}. Nothing was changed.`,
      {
        fix: `Run \`git rebase --onto ${main} ${upstream} ${shellQuote(config.integration)}\` yourself, then \`relay rebuild\` again.`,
      },
    );
  }
  store.append(BRANCHES, 'rebuilding', { from, to, specs: [...specs] });
  await replaceIntegration(landing, from, to);
  return to;
}

/** A protected branch takes no forced push from Relay. The owner is then left one command. */
async function replaceIntegration({ config, forge, store }: Landing, from: string, to: string): Promise<void> {
  try {
    await forge.push(config.integration, to, [from]);
  } catch (error) {
    if (!(error instanceof Refusal) || config.forge.kind === 'none') throw error;
    await forge.push(
      REBUILT_BRANCH,
      to,
      store.entries({ type: 'rebuilding' }).map(({ data }) => data.to),
    );
    const [git, ref] = [`git -C ${shellQuote(config.repo)}`, shellQuote(`refs/heads/${config.integration}`)];
    const url = shellQuote(`${config.forge.url}/${config.forge.repo}.git`);
    throw new Refusal(`${error.message} The rebuilt branch is ${REBUILT_BRANCH}.`, {
      fix: `Put it in place yourself, then run \`relay rebuild\` again:\n${git} fetch ${url} ${REBUILT_BRANCH} && ${git} push --force-with-lease=${ref}:${from} ${url} ${to}:${ref}`,
    });
  }
}
