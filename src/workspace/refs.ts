import { sha256 } from '../model/digest.js';
import type { ShownRef } from '../model/formats.js';
import type { Workbench } from './bench.js';

/** The refs that a clone would have if `base` were the tip of the main branch: that branch, and its history's tags. */
export async function refsAt({ repository, policy, main }: Workbench, base: string): Promise<ShownRef[]> {
  if (!policy.rules) return [];
  const branches = main ? [`refs/heads/${main}`, `refs/remotes/origin/${main}`] : [];
  const format = '--format=%(refname) %(objectname) %(*objectname) %(taggerdate:unix)';
  const listing = (await repository.owner?.git(['for-each-ref', format, 'refs/tags']))?.toString().trimEnd();
  const inHistory = async (): Promise<string> => {
    const history = new Set((await repository.text(['rev-list', base])).split('\n'));
    const all = (listing as string).split('\n').map((line): ShownRef => {
      const [name = '', id = '', peeled, time] = line.split(' ');
      return peeled ? { name, commit: peeled, tagged_at: Number(time) || 0 } : { name, commit: id };
    });
    return JSON.stringify(all.filter(({ commit }) => history.has(commit)));
  };
  const tags = listing ? await repository.memo.answers.get(`tags ${base} ${sha256(listing)}`, inHistory) : '[]';
  return [...branches.map((name) => ({ name, commit: base })), ...JSON.parse(tags)];
}

/** The input of `write_refs` in common.sh. A tag's message stays behind: it may have been written after the base. */
export function refsInput(refs: ShownRef[] | undefined): { refs?: string } {
  const command = ({ name, commit, tagged_at: time }: ShownRef): string =>
    time === undefined
      ? `reset ${name}\nfrom ${commit}\n`
      : `tag ${name.replace('refs/tags/', '')}\nfrom ${commit}\ntagger Relay <relay@localhost> ${time} +0000\ndata 0\n`;
  return refs?.length ? { refs: refs.map(command).join('') } : {};
}
