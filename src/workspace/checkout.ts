import { isAncestor } from '../git/base.js';
import { packOf, shallowRoots } from '../git/pack.js';
import { textPath } from '../git/tree.js';
import { EnvironmentError } from '../model/errors.js';
import { listed, printable } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';
import { type Checkout, findDrift } from './drift.js';
import { gitConfig, NO_CONVERSION } from './script.js';

/** Holds the commit's id once its checkout is complete. */
export const READY_MARK = '.git/relay-commit';

/** Writes the private git directory's settings, in place of any that setup left. */
export function configureGit({ repository }: Checkout): string {
  return `mkdir -p .git/objects .git/refs/heads .git/info
echo 'ref: refs/heads/work' >.git/HEAD
echo '${gitConfig(repository.objectFormat)}[core]
	checkStat = minimal
	trustCtime = false' >.git/config
echo '${NO_CONVERSION}' >.git/info/attributes
`;
}

/**
 * Git reads every file that is as new as its index, each time, and caches of compiled code miss an edit of the same
 * size in the same second. Files that are dated long ago suffer neither.
 */
const BACKDATE = `git ls-files -z | xargs -0 touch -c -h -t 200101010000 -- 2>/dev/null || :
git update-index -q --refresh >/dev/null || :`;

/**
 * Brings the sandbox from its layer's commit to `commit`, at the cost of what differs, and checks the result. With
 * `exclusive`, objects of the layer that are not in the commit's history go too.
 */
export async function checkOut(checkout: Checkout, { exclusive = false }: { exclusive?: boolean } = {}): Promise<void> {
  const { repository, commit, layerCommit } = checkout;
  const keepsHistory = layerCommit !== undefined && (!exclusive || (await isAncestor(repository, layerCommit, commit)));
  const [pack, shallow] = await Promise.all([
    packOf(repository, commit, keepsHistory ? [layerCommit] : []),
    shallowRoots(repository, commit),
  ]);
  const command = [
    keepsHistory ? '' : `rm -rf .git/objects .git/refs .git/shallow\n${configureGit(checkout)}`,
    shallow.length > 0 ? `cat ${INSIDE.input}/shallow >>.git/shallow` : '',
    'git index-pack --stdin >/dev/null',
    // Given both commits, git looks only at the files that differ.
    `git -c checkout.workers=0 read-tree --reset -u ${keepsHistory ? layerCommit : ''} ${commit}`,
    layerCommit ? '' : BACKDATE,
    `echo ${commit} >.git/refs/heads/work`,
    `echo ${commit} >${READY_MARK}`,
  ].join('\n');
  const inputs = shallow.length > 0 ? { shallow: `${shallow.join('\n')}\n` } : undefined;
  const drifted = await findDrift(checkout, { command, stdin: pack, inputs });
  if (drifted.length > 0) {
    const paths = printable(listed(drifted.map(textPath)));
    throw new EnvironmentError(`The checkout of ${commit} differs from that commit in ${paths}.`, {
      fix: "The sandbox's file system must keep modes, links and the case of names.",
    });
  }
}
