import { isAncestor } from '../git/base.js';
import { rawChanges } from '../git/diff.js';
import { packOf, shallowRoots } from '../git/pack.js';
import { textPath } from '../git/tree.js';
import { EnvironmentError } from '../model/errors.js';
import { listed, printable } from '../model/text.js';
import { type Checkout, findDrift } from './drift.js';
import { refsInput } from './refs.js';

/** Tests that commit in repositories of their own count on this, which every developer has set. */
const GITCONFIG = '[user]\n\tname = Relay worker\n\temail = worker@localhost\n';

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
  const start = keepsHistory ? ['extend', layerCommit] : [layerCommit ? 'replace' : 'empty'];
  const changes = layerCommit ? await rawChanges(repository, layerCommit, commit) : [];
  const inputs = {
    ...(shallow.length > 0 && { shallow: `${shallow.join('\n')}\n` }),
    ...(changes.some(({ path }) => /(^|\/)\.gitattributes$/.test(path)) && { 'attributes-differ': '' }),
    ...(checkout.asClone && !layerCommit && { gitconfig: GITCONFIG }),
    ...refsInput(checkout.refs),
  };
  const drifted = await findDrift(checkout, { name: 'checkout.sh', args: [commit, ...start], stdin: pack, inputs });
  if (drifted.length > 0) {
    const paths = printable(listed(drifted.map(textPath)));
    throw new EnvironmentError(`The checkout of ${commit} differs from that commit in ${paths}.`, {
      fix: "The sandbox's file system must keep modes, links and the case of names.",
    });
  }
}
