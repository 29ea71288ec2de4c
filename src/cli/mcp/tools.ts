import { setTimeout as sleep } from 'node:timers/promises';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { diffText } from '../../git/diff.js';
import type { Runtime } from '../../jobs/runtime.js';
import { redactorFor } from '../../jobs/session.js';
import { schemas } from '../../model/generated/schemas.js';
import type { SpecRecord, SpecState } from '../../model/spec-record.js';
import { SPEC_STATES } from '../../model/spec-record.js';
import { checkoutAt } from '../../threads/checkout.js';
import { fixBrief } from '../../threads/fix-brief.js';
import { type ReviewRequest, reviewOnce } from '../../threads/one-review.js';
import { knownAttempt } from '../audit/target.js';
import type { Inspected } from '../owner/inspect.js';
import { namedWork } from '../result/named-work.js';
import { catchUp, knownSpec } from '../work/current.js';
import { checkSpec, draftSpec, type GivenSpec } from './draft.js';
import { needsView, resultView, specView } from './views.js';

export interface Tool {
  description: string;
  input: { properties: Record<string, object>; required?: string[] };
  writes?: boolean;
  run(runtime: Runtime, given: never, signal: AbortSignal): Promise<unknown>;
}

type Named = { id: string; attempt?: number };

const LISTED = 50;
/** Clients cut a longer answer short, or refuse it. */
const DIFF_PAGE = 60_000;
const UNDER_WAY: SpecState[] = ['waiting', 'queued', 'running'];

const ID = { type: 'string', description: "The spec's id." };
const ATTEMPT = { type: 'integer', minimum: 1, description: 'Default: the latest.' };
const SPEC = { properties: (schemas.spec as Tool['input']).properties, required: ['id', 'goal', 'done'] };

const summary = ({ spec, risk, raisedBy }: Inspected): object => ({
  id: spec.id,
  scope: spec.scope,
  risk,
  raised_by: raisedBy,
});

export const TOOLS: Record<string, Tool> = {
  check_spec: {
    description: 'Says how Relay would read a spec, or what is wrong with it. Saves nothing.',
    input: SPEC,
    run: async (runtime, given: GivenSpec) => summary(await checkSpec(runtime, given)),
  },
  draft_spec: {
    description:
      'Puts one reversible change in the inbox, unsigned. It runs once the owner signs it, or if a grant of theirs covers it. ' +
      'Give the narrowest scope (default: all that is not locked), and tests or checks that fail today. ' +
      'Call it again with the same id to replace your draft.',
    input: SPEC,
    writes: true,
    async run(runtime, given: GivenSpec): Promise<object> {
      const drafted = await draftSpec(runtime, given);
      const { id, state } = knownSpec(runtime.store, drafted.spec.id);
      return { ...summary(drafted), state, ...(state === 'unapproved' && { owner_runs: `relay approve ${id}` }) };
    },
  },
  status: {
    description: `Where one spec stands, or the ${LISTED} that changed last.`,
    input: { properties: { id: ID } },
    async run(runtime, { id }: Partial<Named>): Promise<object> {
      const { home, store } = runtime;
      const ids = id === undefined ? store.latest(SPEC_STATES, LISTED).map((spec) => spec.id) : [id];
      const specs = ids.map((one) => specView(runtime, knownSpec(store, one)));
      return { daemon: daemonStatus(home, store), counts: store.counts(), specs };
    },
  },
  needs: {
    description: 'All that goes no further until the owner acts. The commands are for the owner to run.',
    input: { properties: {} },
    run: async (runtime) => ({ needs: needsView(runtime) }),
  },
  wait: {
    description:
      'Waits until a spec has passed, has failed or needs the owner. `at_rest` is false if the time ran out first.',
    input: {
      properties: { id: ID, seconds: { type: 'integer', minimum: 1, maximum: 3600, description: 'Default: 50.' } },
      required: ['id'],
    },
    async run(runtime, { id, seconds = 50 }: Named & { seconds?: number }, signal): Promise<object> {
      const { home, store } = runtime;
      const isUnderWay = ({ state }: SpecRecord): boolean => UNDER_WAY.includes(state);
      for (const end = Date.now() + seconds * 1000; isUnderWay(knownSpec(store, id)) && Date.now() < end; ) {
        await sleep(500, undefined, { signal });
        await catchUp(home, store);
      }
      const record = knownSpec(store, id);
      return { at_rest: !isUnderWay(record), daemon: daemonStatus(home, store), spec: specView(runtime, record) };
    },
  },
  result: {
    description: "An attempt's outcome, with what its tests, its proof and its review found.",
    input: { properties: { id: ID, attempt: ATTEMPT }, required: ['id'] },
    run: async (runtime, { id, attempt }: Named) =>
      resultView(runtime, id, knownAttempt(runtime.store, { spec: id, attempt }).attempt),
  },
  diff: {
    description: 'The change that an attempt made. A long one comes in parts.',
    input: { properties: { id: ID, attempt: ATTEMPT, offset: { type: 'integer', minimum: 0 } }, required: ['id'] },
    async run(runtime, { id, attempt, offset = 0 }: Named & { offset?: number }): Promise<string> {
      const { base, commit } = await namedWork(runtime, attempt ? `${id}/${attempt}` : id);
      const redact = await redactorFor(runtime.config);
      const [text, end] = [redact(String(await diffText(runtime.repository, base, commit))), offset + DIFF_PAGE];
      return text.slice(offset, end) + (text.length > end ? `\n[More follows. Call again with offset ${end}.]` : '');
    },
  },
  review: {
    description:
      'Has a fresh agent review the working tree, what is staged, a range of commits or a path. It costs money, and takes minutes. ' +
      'Mend what it finds, and call it again.',
    input: {
      properties: {
        subject: {
          type: 'string',
          description: 'A path, a commit, or a range such as main..HEAD. Default: the working tree.',
        },
        staged: { type: 'boolean' },
        goal: { type: 'string' },
        done: { type: 'array', items: { type: 'string' }, minItems: 1 },
      },
    },
    writes: true,
    async run(runtime, request: ReviewRequest, signal): Promise<object> {
      const thread = await reviewOnce(runtime, await checkoutAt(runtime.repository, process.cwd()), request, signal);
      const review = thread.turns.at(-1)?.input.review;
      const brief = review?.verdict === 'revise' ? fixBrief(thread, 'the review tool') : undefined;
      return {
        thread: thread.name,
        verdict: review?.verdict,
        findings: thread.open,
        limitations: review?.limitations,
        fix_brief: brief,
      };
    },
  },
};
