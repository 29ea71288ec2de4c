import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { verifyHome } from '../../src/audit/verify-home.js';
import { openHome } from '../../src/config/home.js';
import { type Runtime, withRuntime } from '../../src/jobs/runtime.js';
import { shellQuote } from '../../src/model/text.js';
import { commandAgent, makeOwner, NO_PROOF, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { verdict } from '../support/scripted.js';
import { inStore } from '../support/watch.js';

/** Its one test fails once two files hold the word CLAIM, so two changes can pass alone and fail together. */
export const SHOP = {
  'src/stock': 'empty\n',
  'test/run.sh':
    'echo 1..1; if [ "$(grep -rl CLAIM src | wc -l)" -le 1 ]; then echo "ok 1 - one claim"; else echo "not ok 1 - one claim"; fi\n',
};

const answer = (fields: object) => `echo '${JSON.stringify(verdict(fields))}' >"$RELAY_OUTPUT"`;

export const SHOP_CONFIG = {
  policy: { ...NO_PROOF, test: 'sh test/run.sh >"$RELAY_REPORT"', report: 'tap', tests: ['test/**'] },
  /** Runs the line of its prompt that starts with RUN. */
  worker: commandAgent("sed -n 's/^RUN //p' | head -n 1 | sh"),
  /** Passes all but a promotion that adds the word VETO. */
  reviewer: commandAgent(
    `if [ "$RELAY_SPEC" = promotion ] && grep -q '^+VETO'; then ${answer({ blockers: ['F1'] })}; else ${answer({})}; fi`,
  ),
};

export async function makeShop(config: object = {}): Promise<Owner> {
  const owner = await makeOwner({}, makeRepo(SHOP));
  configureShop(owner, config);
  return owner;
}

export function configureShop(owner: Owner, config: object = {}): void {
  owner.configure({ ...SHOP_CONFIG, ...owner.notifyConfig, ...config });
}

/** An agent that gives the same answer every time. */
export function saying(said: object) {
  return commandAgent(`printf %s ${shellQuote(JSON.stringify(said))} >"$RELAY_OUTPUT"`);
}

/** The owner's own commit on a branch, which is not left checked out. */
export function commitOn(owner: Owner, branch: string, files: Record<string, string>): string {
  owner.repo.git('switch', '-q', branch);
  const commit = owner.repo.commit(files);
  owner.repo.git('switch', '-q', '--detach');
  return commit;
}

export function stockOn(owner: Owner, branch: string): string[] {
  return owner.repo.git('ls-tree', '--name-only', `${branch}:src`).split('\n');
}

/** A spec whose worker runs `command`. By default it adds one file. */
export function job(id: string, command = `echo ${id} >src/${id}`, fields: object = {}) {
  return {
    id,
    goal: `Stock ${id}.`,
    done: [`${id} is in stock`],
    scope: ['src/**'],
    context: `Do this:\nRUN ${command}`,
    ...fields,
  };
}

/** The grant is named after its gates. Gives its file. */
export async function grant(owner: Owner, gates: string, { scope = 'src/**', risk = 'low' } = {}): Promise<string> {
  const name = gates.replaceAll(',', '-');
  await owner.relay('grant', name, '--scope', scope, '--risk', risk, '--gates', gates, '--key', owner.key);
  return join(owner.home, 'grants', `${name}.grant`);
}

export function specOf(owner: Owner, id: string) {
  return inStore(owner, (store) => store.spec(id));
}

export function inRuntime<T>(owner: Owner, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  return withRuntime(openHome(owner.home), work);
}

/** What a sealed record claims, by its path under records/. */
export function recordAt(owner: Owner, path: string) {
  return JSON.parse(readFileSync(join(owner.home, 'records', path, 'record.json'), 'utf8')).details;
}

export async function auditProblems(owner: Owner) {
  return (await verifyHome(openHome(owner.home))).problems;
}
