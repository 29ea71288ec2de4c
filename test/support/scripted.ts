/**
 * A `command` agent that runs `script` under Node in its sandbox. The script is sent as source, so it may use only what
 * it is given. What it returns is its answer: a string as it is, anything else as JSON.
 */
export function scriptedAgent(script: (given: Given) => unknown, data: unknown = {}) {
  const source = `
const fs = require('node:fs');
const sh = (command) => require('node:child_process').execSync(command, { encoding: 'utf8' });
const { env } = process;
const verdict = ${verdict};
const given = { prompt: fs.readFileSync(0, 'utf8'), env, fs, sh, verdict, data: ${JSON.stringify(data)}, round: Number(env.RELAY_ROUND), attempt: Number(env.RELAY_ATTEMPT) };
const answer = (${script})(given);
if (answer !== undefined) fs.writeFileSync(env.RELAY_OUTPUT, typeof answer === 'string' ? answer : JSON.stringify(answer));`;
  return { agent: 'command', run: `cat >/tmp/agent.cjs <<'SCRIPT'${source}\nSCRIPT\nnode /tmp/agent.cjs` };
}

interface Given {
  prompt: string;
  env: Record<string, string>;
  fs: typeof import('node:fs');
  sh(command: string): string;
  verdict: typeof verdict;
  // biome-ignore lint/suspicious/noExplicitAny: any JSON
  data: any;
  round: number;
  attempt: number;
}

/** A sound reviewer's answer: a pass, or with `blockers`, a request to revise. `prior` maps ids to whether they are resolved. */
export function verdict({ blockers = [], prior = {}, criteria = 1, ...rest } = {}) {
  return {
    verdict: blockers.length > 0 || Object.values(prior).includes(false) ? 'revise' : 'pass',
    basis: 'read',
    checked: ['the diff'],
    criteria: Array.from({ length: criteria }, (_, index) => ({ index, met: true, evidence: 'seen' })),
    findings: blockers.map((id) => ({
      id,
      severity: 'blocker',
      file: 'src/add.js',
      line: 1,
      claim: `fault ${id}`,
      observed: 'add(2, 3)',
    })),
    prior: Object.entries(prior).map(([id, resolved]) => ({ id, resolved, evidence: 'looked again' })),
    ...rest,
  };
}

export const PASSING_REVIEWER = scriptedAgent(({ verdict }) => verdict());
