import { findHome } from '../../config/home.js';
import { readBranch } from '../../config/load.js';
import { flagPlace } from '../../config/typed/read.js';
import { moveOwnerBranch, ownerTip } from '../../git/branches.js';
import { withRuntime } from '../../jobs/runtime.js';
import { Refusal } from '../../model/errors.js';
import { shellQuote } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { namedWork } from './named-work.js';

export async function take(target: string, options: CommonOptions & { branch?: string }): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const { repository, config } = runtime;
    const { spec, attempt, base, commit } = await namedWork(runtime, target);
    const branch = readBranch(options.branch ?? spec, flagPlace('--branch'));
    const tip = await ownerTip(repository, branch);
    if ((tip && tip !== commit) || [config.main, config.integration].includes(branch))
      throw new Refusal(`There is a branch ${branch} already, and Relay leaves it alone.`, {
        fix: 'Name another with --branch.',
      });
    await moveOwnerBranch(repository, { branch, to: commit, from: undefined });

    if (options.json) return printJson({ spec, attempt, branch, base, commit });
    print(`The work of ${spec}/${attempt} is on ${branch}, at ${commit.slice(0, 12)}.`);
    const submit = branch === spec ? `relay submit ${spec}` : `relay submit ${spec} --commit ${shellQuote(branch)}`;
    note(`Run \`git switch ${shellQuote(branch)}\`, commit what it lacks, then run \`${submit}\`.`);
    note('No gate has cleared this code to run outside a sandbox. Read it first.');
  });
}
