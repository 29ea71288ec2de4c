import { makeRepo } from '../support/repo.js';
import { scriptedAgent } from '../support/scripted.js';

export const greenRepo = () => makeRepo({ 'test/start.test.js': "require('node:test')('starts', () => {});\n" });

/** A spec whose test wants src/ID.js to export its id. */
export function sliceSpec(id: string, more: object = {}) {
  const content = `require('node:test')('${id}', () => require('node:assert').equal(require('../src/${id}'), '${id}'));\n`;
  const tests = [{ path: `test/${id}.test.js`, content }];
  return { id, goal: `Add ${id}.`, done: [`${id} exists`], risk: 'low', scope: [`src/${id}.js`], tests, ...more };
}

export function briefOf(slices: object[], more: object = {}) {
  const brief = { end_state: 'Modules.', non_goals: ['Docs'], decisions: ['CommonJS'], falsifier: 'Load one.', slices };
  return { status: 'planned', goal: 'Add the modules.', done: ['Every module loads.'], brief, ...more };
}

/** Gives the answer of the first rule whose text is in its prompt. */
export function plannerOf(...rules: [string, unknown][]) {
  return scriptedAgent(({ prompt, data }) => data.find(([text]) => prompt.includes(text))[1], rules);
}

export const SLICE_WORKER = scriptedAgent(({ env, fs, prompt }) => {
  if (prompt.includes('UNBUILDABLE')) return { status: 'blocked', question: 'The scope is too narrow.', replan: true };
  fs.mkdirSync('src', { recursive: true });
  fs.writeFileSync(`src/${env.RELAY_SPEC}.js`, `module.exports = '${env.RELAY_SPEC}';\n`);
});

export const PASSES_ANYTHING = scriptedAgent(({ env, verdict }) =>
  verdict({ criteria: env.RELAY_STEP === 'brief' ? 5 : 1 }),
);

export async function program(owner, ...args: string[]) {
  const { stdout, stderr } = await owner.try(...args, '--json');
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}
