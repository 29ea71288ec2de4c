import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { findHome } from '../../config/home.js';
import { currentBase } from '../../delivery/base.js';
import { readIfPresent, writeDurably } from '../../host/files.js';
import { withRuntime } from '../../jobs/runtime.js';
import { approvalPath, followTeamPolicy, versionAt } from '../../jobs/team-policy.js';
import { InputError } from '../../model/errors.js';
import type { Policy } from '../../model/formats.js';
import { showEscapes } from '../audit/lines.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { confirmSigning } from './approve.js';
import { type SigningOptions, signStatement } from './sign.js';

/** Shows the base's version of the team's policy, signs its hash, and puts it into effect. */
export async function approvePolicy(
  _specs: string[],
  options: CommonOptions & SigningOptions & { yes?: boolean },
): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const { home, config } = runtime;
    if (!config.teamPolicy)
      throw new InputError("relay.yaml names no team's policy.", { fix: 'Set `policy.file` there.' });
    const { file } = config.teamPolicy;
    const { commit, branch } = await currentBase(runtime);
    const { bytes, sha256, config: next } = await versionAt(runtime, config.teamPolicy, commit);
    const before = await readIfPresent(home.teamPolicy);

    if (!before?.equals(bytes)) {
      note(styled('bold', `${file} on ${branch}`), ` (${sha256})`);
      for (const line of showEscapes(String(bytes)).trimEnd().split(/\r?\n/)) note(`  ${line}`);
      if (before)
        note(`It changes: ${changedKeys(config.policy, next.policy).join(', ') || 'nothing that Relay reads'}.`);
      await confirmSigning('Sign this policy?', options);
      const { signed } = await signStatement(home, 'policy-approval', { file, sha256 }, options);
      await mkdir(dirname(approvalPath(home, sha256)), { recursive: true });
      await writeDurably(approvalPath(home, sha256), signed);
    }
    await followTeamPolicy(runtime, commit);
    if (options.json) printJson({ file, sha256 });
    else print(`${file} (${sha256.slice(0, 12)}) is in effect.`);
  });
}

function changedKeys(before: Policy, after: Policy): string[] {
  const keys = Object.keys({ ...before, ...after }) as (keyof Policy)[];
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
}
