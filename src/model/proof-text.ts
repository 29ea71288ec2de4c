import type { Control, Mutation, Oddity, Proof, ProvingTest, Survivor } from './formats.js';
import { counted, listed, oneLine } from './text.js';

export interface Audience {
  /** Only the owner is told which hidden tests there are. */
  isOwner: boolean;
  /** Sets off a name or a path, which is an agent's text. */
  quote?(text: string): string;
  /** How many items a list has. */
  most?: number;
}

/** A sentence or two on each part of a proof that there is. */
export interface ProofText {
  proof: string;
  control?: string;
  survivors?: string;
  oddities?: string;
}

const EXEMPTIONS: Record<NonNullable<Proof['exemption']>, string> = {
  spec: 'the spec says `proof: none`',
  policy: 'the policy says `proof: none`',
  scope: "the spec's scope holds only documentation and tests",
};

const LACKS: Record<NonNullable<Proof['lack']>, string> = {
  tests: 'the change alters only tests',
  comments: 'the change alters no code, only comments or layout',
  documentation: 'the change alters no code, only documentation',
  helpers: 'the change adds only files that are named as helpers or fixtures of tests',
  never_red: 'no test fails without the change and passes with it',
  unloaded: 'without the change the new tests do not load, though it adds no source that they could lack',
  uncalled: 'the tests that fail without the change never call the changed code',
  flaky: 'the tests that failed without the change are flaky',
};

const AUTHORS = { spec: "the spec's", base: "the base's", worker: "the worker's own" };
const REDS = { failure: '', load: ', which did not load', timeout: ', which hung', exit_status: ', by exit status' };

export function proofText(proof: Proof, audience: Audience): ProofText {
  const told = { quote: (text: string): string => oneLine(text), most: 5, ...audience };
  const { control, mutation, oddities = [] } = proof;
  return {
    proof: redToGreen(proof, told),
    control: control && controlText(control, told),
    survivors: mutation && survivorsText(mutation, told),
    oddities: oddities.length > 0 ? odditiesText(oddities, told) : undefined,
  };
}

export function proofSentences(proof: Proof, audience: Audience): string[] {
  return Object.values(proofText(proof, audience)).filter(Boolean);
}

/** Whose it is, and how it failed. */
export function kindOfTest({ author, red, hidden }: ProvingTest): string {
  return `${hidden ? 'hidden' : AUTHORS[author]}${REDS[red]}`;
}

function redToGreen(proof: Proof, { isOwner, quote, most }: Required<Audience>): string {
  const { status, exemption, lack, tests, visible, hidden, from_attempt } = proof;
  if (exemption) return `No proof was asked for: ${EXEMPTIONS[exemption]}.`;
  if (lack)
    return `There is no proof${status === 'accepted' ? ', and the owner has accepted that' : ''}: ${LACKS[lack]}.`;
  const shown = tests.filter((test) => isOwner || !test.hidden).slice(0, most);
  const more = (isOwner ? visible + hidden : visible) - shown.length;
  const parts = [
    ...shown.map((test, index) => {
      const next = shown[index + 1];
      return next && kindOfTest(next) === kindOfTest(test) ? quote(test.id) : `${quote(test.id)} (${kindOfTest(test)})`;
    }),
    more > 0 && `${more} more`,
    !isOwner && hidden > 0 && counted(hidden, 'hidden test'),
  ];
  const when = from_attempt ? ` in attempt ${from_attempt}, before the base moved` : '';
  return `Went from red to green${when}: ${parts.filter(Boolean).join(', ')}.`;
}

function controlText({ status, spoiled }: Control, { isOwner, quote, most }: Required<Audience>): string {
  const shown = spoiled.filter(({ hidden }) => isOwner || !hidden);
  if (status === 'broken') {
    const places = shown
      .filter(({ failed }) => !failed)
      .map(({ test, path, line }) => quote(`${test} (${path}:${line})`));
    const which = places.length > 0 ? listed(places, most) : 'a hidden test';
    return `The change keeps tests from failing: with an assertion spoiled, ${which} still passed, but not on the base's code.`;
  }
  if (shown.length === 0)
    return `No control could be built${isOwner || status === 'none' ? '' : ' from visible tests'}, so nothing shows that the tests can still fail.`;
  return `The control held: ${counted(shown.length, 'spoiled assertion')} failed, as ${shown.length === 1 ? 'it' : 'they'} must.`;
}

function survivorsText(
  { run, complete, survivors }: Mutation,
  { quote, most }: Required<Audience>,
): string | undefined {
  const describe = ({ path, line, lines, mutation }: Survivor): string => {
    const place = quote(`${path}:${line}${lines > 1 ? `-${line + lines - 1}` : ''}`);
    return `${place} ${mutation ? `with ${quote(mutation)}` : 'undone'}`;
  };
  const cut = complete
    ? ''
    : ` \`policy.mutation_time\` ran out${run > 0 ? ` after ${counted(run, 'mutant')}` : ' before any mutant was tried'}.`;
  if (survivors.length > 0) return `No visible test depends on: ${listed(survivors.map(describe), most)}.${cut}`;
  if (run === 0) return cut.trim() || undefined;
  return `The tests caught ${run === 1 ? 'the one mutant' : `all ${run} mutants`} of the change.${cut}`;
}

function odditiesText(oddities: Oddity[], { quote, most }: Required<Audience>): string {
  const describe = ({ path, line, kind, text }: Oddity): string =>
    `${quote(`${path}:${line}`)} ${kind === 'runner' ? 'looks for the test runner or Relay' : "holds a test's literal"} (${quote(text)})`;
  return `Worth a look: ${listed(oddities.map(describe), most)}.`;
}
