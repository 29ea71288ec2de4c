import { type Story, standingOf } from '../../audit/story.js';
import { describeExceptions } from '../../model/exceptions.js';
import type { AgentFacts, Usage } from '../../model/formats.js';
import { proofText } from '../../model/proof-text.js';
import type { SpecStatus } from '../../model/spec-record.js';
import { describeFinding } from '../../model/spec-text.js';
import { counted, listed } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import { styled } from '../output.js';
import { diffLines, field, type Line, short } from './lines.js';
import { roundLines, runLines } from './round-lines.js';

const PROVES = {
  red: "the spec's tests or checks fail on the base, as they should",
  already_green: "the spec's tests and checks already pass on the base",
  nothing: 'the spec brings no tests or checks of its own',
};

const ISOLATION = {
  sandbox: undefined,
  sandbox_with_credential: 'The worker held a credential inside its sandbox.',
  none: "The work was built outside Relay's sandbox.",
};

export function storyLines(story: Story): Line[] {
  const { spec, attempt, outcome, asked, baseline } = story;
  const colour = outcome === 'passed' ? 'green' : outcome === 'open' ? 'yellow' : 'red';
  return [
    [styled('bold', `${spec}/${attempt}`), '  ', styled(colour, standingOf(story))],
    ...proofLines(story),
    // The reason for a pass is its proof.
    ...field(
      'Why',
      outcome === 'passed' && proofLines(story).length > 0 && story.accepted.length === 0 ? null : story.reason,
    ),
    ...field('Goal', asked.goal),
    ...field('Done when', ...asked.done),
    ...field(
      'Scope',
      listed(asked.scope, 20),
      asked.may_change.length > 0 && `may change ${listed(asked.may_change, 20)}`,
    ),
    ...authorityLines(story),
    ...placeLines(story),
    ...field('Baseline', baseline && PROVES[baseline.proves]),
    ...runLines(baseline?.runs ?? []),
    ...story.rounds.flatMap((round) => [[], ...roundLines(round, story.reason)]),
    [],
    ...field('Hosts', ...(story.hosts.length > 0 ? story.hosts.map(describeHost) : ['none reached'])),
    ...costLines(story),
    ...field('Time', story.steps.map((step) => describeStep(step, story)).join(', ')),
    ...field(
      'Stopped',
      ...story.interruptions.map(({ from, to, reason }) => `${from}${to ? ` to ${to}` : ''}: ${reason}`),
    ),
    ...field('Delivered', story.branch && `${short(story.candidate ?? '')} on ${story.branch}`),
    ...field('Evidence', story.dir, ...story.gaps),
    ...obstacleLines(story),
  ];
}

/** Where the spec stands now, which may be past the attempt that was told. */
export function standingLines({ id, state, reason, attempts, goal, pull_request }: SpecStatus, told?: number): Line[] {
  return [
    ...(told === undefined ? [] : [[]]),
    [
      styled('bold', id),
      ` is ${state}`,
      attempts > 0 ? `; its latest attempt is ${attempts}.` : ', with no attempt yet.',
    ],
    ...field('Goal', told === undefined && goal),
    ...field('Status', reason),
    ...field('Request', pull_request),
  ];
}

function proofLines({ rounds }: Story): Line[] {
  const proof = rounds.at(-1)?.grade?.proof;
  if (!proof) return [];
  const text = proofText(proof, { isOwner: true, most: 20 });
  return [
    ...field('Proof', text.proof),
    ...field('Control', text.control),
    ...field('Mutants', text.survivors),
    ...field('Source', text.oddities),
  ];
}

function authorityLines({ authority, asked, answers, feedback, waivers, accepted }: Story): Line[] {
  const { signer, key, risk, grant, expires_at } = authority;
  return [
    ...field(
      'Approved',
      `by ${signer}${grant ? `, under the grant ${grant}` : ''}, as ${risk} risk, until ${expires_at}`,
      `${asked.file} (SHA-256 ${short(asked.sha256)}), with the key ${key}`,
    ),
    ...answers.flatMap(({ question, answer }) => [...field('Question', question), ...field('Answer', answer)]),
    ...feedback.flatMap(({ text }) => field('Feedback', text)),
    ...field('Accepted', describeExceptions(accepted)),
    ...field('Waived', ...waivers.map(({ finding }) => describeFinding(finding))),
  ];
}

function placeLines({ sandbox, worker, reviewer, seed, isolation, base, base_branch, launched_at }: Story): Line[] {
  const toolchain = Object.entries(sandbox.toolchain).map(([name, version]) =>
    version.toLowerCase().includes(name) ? version : `${name} ${version}`,
  );
  const unenforced = sandbox.limits.filter(({ enforcement }) => enforcement === 'none').map(({ name }) => name);
  return [
    ...field('Launched', `${launched_at} from ${base_branch} at ${short(base)}`),
    ...field('Seed', seed && `${short(seed.commit)} (${seed.kind})`),
    ...field(
      'Sandbox',
      `${sandbox.driver}, as UID ${sandbox.uid}${unenforced.length > 0 ? `; no limit enforced on ${listed(unenforced)}` : ''}`,
      listed(toolchain, 12),
      isolation && ISOLATION[isolation],
    ),
    ...field(
      'Agents',
      `worker ${describeAgent(worker)}, reviewer ${reviewer === 'none' ? 'none' : describeAgent(reviewer)}`,
    ),
  ];
}

function costLines({ cost }: Story): Line[] {
  const roles = Object.entries(cost.roles);
  const detail = (usage: Usage): string =>
    `${describeUsage(usage)} (${usage.input_tokens.toLocaleString('en-US')} in, ${usage.output_tokens.toLocaleString('en-US')} out, ${counted(usage.calls, 'call')})`;
  if (roles.length === 0) return field('Cost', 'no model calls');
  return field(
    'Cost',
    ...roles.map(([role, usage]) => `${role}: ${detail(usage)}`),
    roles.length > 1 && `in all: ${describeUsage(cost.total)}`,
  );
}

function obstacleLines({ spec, obstacle }: Story): Line[] {
  if (!obstacle) return [];
  const { paths, diff, exceptions, may_change_line } = obstacle;
  const what = describeExceptions(exceptions) || 'a change that it may not make';
  const lines: Line[] = [[], [styled('bold', `This work passes as it stands, but for ${what}.`)]];
  if (diff) lines.push(...diffLines(diff));
  if (exceptions.length > 0)
    lines.push(['While the spec waits on it, this sends it on:'], ['    ', styled('cyan', `relay accept ${spec}`)]);
  if (paths.length > 0)
    lines.push(
      [
        'To allow any change to those files, put this line in the spec and approve it. The same work is then graded again.',
      ],
      ['    ', styled('cyan', may_change_line)],
    );
  return lines;
}

function describeAgent({ agent, model }: AgentFacts): string {
  return model ? `${agent} (${model})` : agent;
}

function describeHost({ host, port, allowed, requests, refusal }: Story['hosts'][number]): string {
  return `${host}:${port}, ${counted(requests, 'request')}${allowed ? '' : `, refused. ${refusal ?? ''}`}`;
}

function describeStep({ name, started_at, finished_at }: Story['steps'][number], story: Story): string {
  if (finished_at === null)
    return standingOf(story) === 'running' ? `${name} since ${started_at}` : `${name} unfinished`;
  return `${name} ${((Date.parse(finished_at) - Date.parse(started_at)) / 1000).toFixed(1)} s`;
}
