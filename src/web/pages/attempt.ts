import type { Verification } from '../../audit/report.js';
import type { Story } from '../../audit/story.js';
import { describeExceptions } from '../../model/exceptions.js';
import type { AgentFacts } from '../../model/formats.js';
import { describeFinding } from '../../model/spec-text.js';
import { parseStep, type StepName } from '../../model/steps.js';
import { counted } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import { type Html, html, type Part } from '../html.js';
import { diffView } from './diff.js';
import { filePage } from './frame.js';
import { logSections } from './logs.js';
import { badge, bar, command, duration, facts, hash, lines, moment, prose, quiet, section, toneOf } from './parts.js';
import { roundSection, runFact } from './round.js';

const ISOLATION = {
  sandbox: undefined,
  sandbox_with_credential: 'The worker held a credential inside its sandbox.',
  none: "The work was built outside Relay's sandbox.",
};

export function attemptHeading({ spec, attempt, outcome, asked, reason }: Story): Html {
  return html`<div id="heading" data-live><h1>${spec}<span class="quiet">/${attempt}</span> ${badge(outcome === 'open' ? 'running' : outcome)}</h1>
<p class="goal">${asked.goal}</p>${reason && quiet(prose(reason))}</div>`;
}

export async function attemptSections(story: Story, linked: boolean): Promise<Part> {
  const { obstacle } = story;
  return [
    section('timeline', 'Timeline', timeline(story)),
    section('record', 'On the record', html`<div class="pair">${askedCard(story)}${ranCard(story)}</div>`),
    obstacle &&
      section('obstacle', 'In the way', [
        obstacle.exceptions.length > 0 && [
          quiet(`The work passes as it stands, but for ${describeExceptions(obstacle.exceptions)}.`),
          command(`relay accept ${story.spec}`),
        ],
        obstacle.paths.length > 0 && [
          quiet('To allow any change to these files, add this line to the spec and approve it again.'),
          command(obstacle.may_change_line),
        ],
        diffView(obstacle.diff, []),
      ]),
    await Promise.all(story.rounds.map((round) => roundSection(story, round, linked))),
    await logSections(story, linked),
  ];
}

export function verificationNote({ ok, key, problems, notes }: Verification, open: boolean): Html {
  if (ok && open) return html`${badge('open')} It is signed when it ends.`;
  const found = ok
    ? html`Signatures, hashes and the verdict hold, against the key ${hash(key)}.`
    : lines(problems.map(({ where, message }) => `${where}: ${message}`));
  return html`${badge(ok ? 'verified' : 'does not verify')} ${found} ${notes.join(' ')}`;
}

/** The attempt's page for an auditor. */
export async function attemptFile(story: Story, verification: Verification): Promise<string> {
  const evidence = section('evidence', 'Evidence', [
    html`<div class="card">${verificationNote(verification, story.outcome === 'open')}</div>`,
    quiet(
      html`Checked at ${moment(new Date().toISOString())}. This page is not signed: <code>relay export</code> writes what is.`,
    ),
  ]);
  const body = [attemptHeading(story), evidence, await attemptSections(story, false)];
  return filePage({ title: `${story.spec}/${story.attempt}`, body });
}

function timeline({ steps, rounds, launched_at, finished_at }: Story): Html {
  const timeOf = (at: string | null): number => (at ? Date.parse(at) : Date.now());
  const start = timeOf(launched_at);
  const length = Math.max(timeOf(finished_at) - start, 1);
  const rows = steps.map((step) => {
    const { phase, round: number } = parseStep(step.name as StepName);
    const round = rounds[Number(number) - 1];
    const result = phase === 'grade' ? round?.grade?.outcome : phase === 'review' ? round?.review?.verdict : undefined;
    const tone = result ? toneOf(result) : step.finished_at || finished_at ? 'idle' : 'busy';
    const [from, to] = [timeOf(step.started_at) - start, timeOf(step.finished_at ?? finished_at) - start];
    return html`<li><span>${phase} ${number && html`<small>round ${number}</small>`}</span>${bar(from / length, to / length, tone)}<span>${duration(to - from)}</span></li>`;
  });
  return html`<div class="card"><ol class="bars wide">${rows}</ol>${quiet(html`Launched ${moment(launched_at)}; ${duration(length)} in all.`)}</div>`;
}

function askedCard({ asked, authority, answers, feedback, waivers, accepted, baseline }: Story): Html {
  const { signer, grant, risk } = authority;
  return html`<div class="card"><h3>Asked</h3>${facts(
    ['Done when', lines(asked.done)],
    ['Scope', asked.scope.join(', ')],
    ['May change', asked.may_change.join(', ')],
    ['Approved', `by ${signer}${grant ? `, in the grant ${grant}` : ''}, at ${risk} risk`],
    ['Spec', [`${asked.file} `, hash(asked.sha256)]],
    ['Answers', lines(answers.map(({ question, answer }) => html`<span class="quiet">${question}</span> ${answer}`))],
    ['Feedback', lines(feedback.map(({ text }) => text))],
    ['Accepted', describeExceptions(accepted)],
    ['Waived', lines(waivers.map(({ finding }) => describeFinding(finding)))],
    ...(baseline?.runs ?? []).map(runFact),
  )}</div>`;
}

function ranCard(story: Story): Html {
  const { sandbox, reviewer, hosts, cost, isolation, branch, candidate } = story;
  const nameOf = ({ agent, model }: AgentFacts): string => (model ? `${agent}, ${model}` : agent);
  const reached = hosts.map(
    ({ host, port, allowed, requests }) =>
      html`${badge(allowed ? 'allowed' : 'refused')} ${host}:${port} <small>${counted(requests, 'request')}</small>`,
  );
  const costs = Object.entries(cost.roles).map(([role, usage]) => `${role}: ${describeUsage(usage)}`);
  return html`<div class="card"><h3>Ran</h3>${facts(
    ['Base', [`${story.base_branch} `, hash(story.base)]],
    ['Delivered', branch && [`${branch} `, hash(candidate as string)]],
    ['Worker', isolation !== 'none' && nameOf(story.worker)],
    ['Reviewer', reviewer === 'none' ? 'none, so nothing was reviewed' : nameOf(reviewer)],
    ['Sandbox', `${sandbox.driver}, UID ${sandbox.uid}`],
    ['Isolation', isolation && ISOLATION[isolation]],
    ['Hosts', reached.length > 0 ? lines(reached) : 'none reached'],
    ['Cost', costs.length > 0 ? lines(costs) : 'no model calls'],
    ['Unreadable', lines(story.gaps)],
  )}</div>`;
}
