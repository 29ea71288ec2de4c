import { type Story, standingOf } from '../../audit/story.js';
import { describeExceptions } from '../../model/exceptions.js';
import type { AgentFacts } from '../../model/formats.js';
import { describeFinding } from '../../model/spec-text.js';
import { counted } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import { type Html, html, type Part } from '../html.js';
import { patchesIn } from '../patches.js';
import { diffView } from './diff.js';
import { type Checked, verificationNote } from './evidence.js';
import { filePage } from './frame.js';
import { logSections } from './logs.js';
import { badge, card, command, facts, hash, lines, prose, quiet, section } from './parts.js';
import { proofSection } from './proof.js';
import { roundSection, runFact } from './round.js';
import { timeline } from './timeline.js';

const ISOLATION = {
  sandbox: undefined,
  sandbox_with_credential: 'The worker held a credential inside its sandbox.',
  none: "The work was built outside Relay's sandbox.",
};

export function attemptHeading(story: Story): Html {
  const { spec, attempt, outcome, asked, reason, rounds } = story;
  // The reason for a pass is its proof, which comes next.
  const isTold = outcome === 'passed' && rounds.at(-1)?.grade?.proof;
  return html`<div id="heading" data-live><h1>${spec}<span class="quiet">/${attempt}</span> ${badge(standingOf(story))}</h1>
<p class="goal">${asked.goal}</p>${reason && !isTold && quiet(prose(reason))}</div>`;
}

/** In the order in which a change is judged. `linked`: a server is there to give what a page leaves out. */
export async function attemptSections(story: Story, evidence: Part, linked: boolean): Promise<Part> {
  const { obstacle } = story;
  const rounds: Html[] = [];
  for (const round of story.rounds.toReversed()) rounds.push(await roundSection(story, round, linked));
  return [
    proofSection(story),
    evidence,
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
        await diffView(await patchesIn([Buffer.from(obstacle.diff)]), { id: 'obstacle' }),
      ]),
    rounds,
    section('timeline', 'Timeline', timeline(story)),
    section('record', 'On the record', html`<div class="pair">${askedCard(story)}${ranCard(story)}</div>`),
    await logSections(story, linked),
  ];
}

/** The attempt's page for an auditor. */
export async function attemptFile(story: Story, checked: Checked): Promise<string> {
  const evidence = section('evidence', 'Evidence', [
    card('', verificationNote(checked, story.outcome === 'open')),
    quiet(
      html`This page is not signed, and anyone could have edited it. <code>relay export</code> writes what is signed.`,
    ),
  ]);
  const body = [attemptHeading(story), await attemptSections(story, evidence, false)];
  return filePage({ title: `${story.spec}/${story.attempt}`, body });
}

export function agentName({ agent, model }: AgentFacts): string {
  return model ? `${agent}, ${model}` : agent;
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
  const reached = hosts.map(
    ({ host, port, allowed, requests }) =>
      html`${badge(allowed ? 'allowed' : 'refused')} ${host}:${port} <small>${counted(requests, 'request')}</small>`,
  );
  const costs = Object.entries(cost.roles).map(([role, usage]) => `${role}: ${describeUsage(usage)}`);
  return html`<div class="card"><h3>Ran</h3>${facts(
    ['Base', [`${story.base_branch} `, hash(story.base)]],
    ['Delivered', branch && [`${branch} `, hash(candidate as string)]],
    ['Worker', isolation !== 'none' && agentName(story.worker)],
    ['Reviewer', reviewer === 'none' ? 'none, so nothing was reviewed' : agentName(reviewer)],
    ['Sandbox', `${sandbox.driver}, UID ${sandbox.uid}`],
    ['Isolation', isolation && ISOLATION[isolation]],
    ['Hosts', reached.length > 0 ? lines(reached) : 'none reached'],
    ['Cost', costs.length > 0 ? lines(costs) : 'no model calls'],
    ['Unreadable', lines(story.gaps)],
  )}</div>`;
}
