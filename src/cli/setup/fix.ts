import { copyFile, readFile } from 'node:fs/promises';
import { type Edit, editConfig, editsBetween } from '../../config/edit.js';
import { HOME_KEYS } from '../../config/team-policy.js';
import { readTyped } from '../../config/typed/read.js';
import { askAgent } from '../../doctor/agent.js';
import type { Change } from '../../doctor/candidates.js';
import { type Search, searchPolicies, settle, type Trial, works } from '../../doctor/search.js';
import { Refusal } from '../../model/errors.js';
import type { PolicySection } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import { confirm } from '../confirm.js';
import { note, print, styled } from '../output.js';

export interface FixOptions {
  agent?: boolean;
  allowHost?: string[];
}

/** What `--fix` wrote for one reason. */
export interface Written {
  why: string;
  edits: ({ key: string } & ({ value: unknown } | { added: unknown[] }))[];
}

const MAX_SHOWN = 10;

/** Finds the strongest policy that works. `write` puts it into relay.yaml, unless it still cannot run. */
export async function fixPolicy(
  place: Omit<Search, 'mayReach' | 'comments'>,
  options: FixOptions,
): Promise<{ trial: Trial; write(): Promise<Written[]> }> {
  const file = place.runtime.home.config;
  const own = await policyIn(file);
  const { teamPolicy } = place.runtime.home;
  const section = own.file
    ? { ...readTyped('team-policy', await readFile(teamPolicy), own.file).value.policy, ...own }
    : own;
  const answers = new Map((options.allowHost ?? []).map((host) => [host.toLowerCase(), true]));
  const mayReach = async (host: string): Promise<boolean> => {
    if (!answers.has(host)) {
      answers.set(host, await confirm(`The repository's setup asks for ${host}. Let setup and workers reach it?`));
      if (!answers.get(host)) note(`${host} stays out of reach. To allow it: relay doctor --fix --allow-host ${host}`);
    }
    return answers.get(host) === true;
  };
  const comments = (await readFile(file, 'utf8')).match(/^\s*#.*/gm)?.join('\n') ?? '';
  const search = { ...place, mayReach, comments };

  let best = await searchPolicies(search, section);
  if (options.agent && !works(best)) {
    const asked = await askAgent(search, best);
    note(`The agent spent $${asked.usage.usd.toFixed(2)}. ${asked.rejection ?? ''}`.trim());
    best = asked.best;
  }
  const trial = await settle(search, best);
  return { trial, write: async () => (trial.survey.problem ? [] : writeChanges(file, section, own, trial)) };
}

async function policyIn(file: string): Promise<PolicySection> {
  return readTyped('relay', await readFile(file), file).value.policy;
}

async function writeChanges(
  file: string,
  section: PolicySection,
  own: PolicySection,
  trial: Trial,
): Promise<Written[]> {
  const all = editsBetween(section, trial.section, ['policy']);
  const edits = all.filter(({ path }) => !own.file || HOME_KEYS.some((key) => key === path[1]));
  if (edits.length > 0) {
    if (editsBetween(own, await policyIn(file), []).length > 0)
      throw new Refusal('The policy in relay.yaml was edited meanwhile, so nothing was written.', {
        fix: 'Run this again.',
      });
    await copyFile(file, `${file}.bak`);
    await editConfig(file, edits);
  }
  const ofTeam = all.filter((edit) => !edits.includes(edit)).map(named);
  if (ofTeam.length > 0) {
    const lines = ofTeam.map(
      (edit) => `${edit.key}: ${'added' in edit ? `add ${JSON.stringify(edit.added)}` : JSON.stringify(edit.value)}`,
    );
    throw new Refusal(
      `${own.file} needs these changes, and Relay does not edit your working tree:\n${lines.join('\n')}`,
      {
        fix: 'Commit them, then run `relay approve --policy`.',
      },
    );
  }
  const written = trial.changes.slice(1).map(({ why, section: after }, index) => ({
    why,
    edits: editsBetween((trial.changes[index] as Change).section, after, ['policy']).map(named),
  }));
  return written.filter((one) => one.edits.length > 0);
}

function named({ path, ...rest }: Edit): Written['edits'][number] {
  const key = path
    .map((part) => (typeof part === 'number' ? `[${part}]` : `.${part}`))
    .join('')
    .slice(1);
  return { key, ...('added' in rest ? rest : { value: rest.value ?? null }) };
}

export function showWritten(written: Written[], indent: string): void {
  const text = (value: unknown): string => oneLine(typeof value === 'string' ? value : JSON.stringify(value), 400);
  for (const { why, edits } of written) {
    print(styled('cyan', 'changed'), '  ', styled('bold', 'relay.yaml'.padEnd(12)), why);
    for (const edit of edits) {
      if ('value' in edit) print(indent, edit.value === null ? `- ${edit.key}` : `${edit.key}: ${text(edit.value)}`);
      else {
        for (const item of edit.added.slice(0, MAX_SHOWN)) print(indent, `+ ${edit.key}: ${text(item)}`);
        if (edit.added.length > MAX_SHOWN) print(indent, `  and ${edit.added.length - MAX_SHOWN} more`);
      }
    }
  }
}
