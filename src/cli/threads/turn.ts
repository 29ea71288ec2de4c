import type { Home } from '../../config/home.js';
import { readTyped } from '../../config/typed/read.js';
import { InputError, Refusal } from '../../model/errors.js';
import type { TurnInput, TurnKind } from '../../model/formats.js';
import { OWNER, type Thread } from '../../model/thread.js';
import { abandonThread, approveThread, demandPass } from '../../threads/close.js';
import { knownThread } from '../../threads/journal.js';
import { checkContent, seatToAct } from '../../threads/rules.js';
import { type ThreadContext, takeTurn } from '../../threads/turn.js';
import { note } from '../output.js';
import { signStatement } from '../owner/sign.js';
import { nameOf, openThreadContext, printStanding, type SeatOptions } from './context.js';
import { readInput } from './input.js';

interface TurnOptions extends SeatOptions {
  file?: string;
  kind?: TurnKind;
  text?: string;
  corrects?: number;
  handBack?: boolean;
  closes?: string[];
  swap?: boolean;
  key?: string;
}

export async function turn(name: string, options: TurnOptions): Promise<void> {
  const context = await openThreadContext(options);
  const thread = knownThread(context.store, name);
  if (Object.values(thread.seats).some((party) => party?.driven && party.name === options.as)) {
    throw new Refusal(`Only Relay takes the turns of ${options.as}.`, {
      fix: `Have it do so: relay thread wait ${name}`,
    });
  }
  const input = await inputFrom(options);
  const byOwner = input.kind === 'decision' || options.as === OWNER;
  const after = byOwner
    ? await decide(context, thread, input, options.key)
    : await takeTurn(context, thread, { by: nameOf(options), input });
  printStanding(after, options);
}

export async function close(name: string, options: SeatOptions & { abandon?: boolean; key?: string }): Promise<void> {
  const context = await openThreadContext(options);
  const by = nameOf(options);
  let thread = knownThread(context.store, name);
  if (options.abandon) return printStanding(abandonThread(context, thread, by), options);

  if (by === OWNER && thread.state !== 'open') {
    await demandPass(context, thread, by);
    const closes = thread.open.map(({ id }) => id);
    thread = await decide(context, thread, { kind: 'decision', text: 'Accepted as it is.', closes }, options.key);
  }
  const closed = await approveThread(context, thread, by);
  printStanding(closed, options, closed.work?.commit);
  note(`Its receipt is in ${closed.receipt}, and \`relay verify\` checks it.`);
}

/** Anyone can type `--as owner`, so a decision counts only with the owner's signature. */
async function decide(
  context: ThreadContext & { home: Home },
  thread: Thread,
  input: TurnInput,
  key?: string,
): Promise<Thread> {
  seatToAct(thread, OWNER, input);
  checkContent(thread, OWNER, input, false);
  const claims = { thread: thread.name, after: thread.turns.at(-1)?.hash ?? null, turn: input };
  const { signed } = await signStatement(context.home, 'decision', claims, { key, expires: '1h' });
  return takeTurn(context, thread, { by: OWNER, input, signed: signed.toString() });
}

async function inputFrom({ file, kind, text, corrects, handBack, closes, swap }: TurnOptions): Promise<TurnInput> {
  const flags = Object.entries({ text, corrects, hand_back: handBack, closes, swap }).filter(
    ([, value]) => value !== undefined,
  );
  if (kind) return { kind, ...Object.fromEntries(flags) };
  if (flags.length > 0 || (!file && process.stdin.isTTY)) {
    throw new InputError('Say what kind of turn this is.', {
      fix: 'Give --kind with --text, or the whole turn with --file. `relay thread show` has the form.',
    });
  }
  const { bytes, name } = await readInput(file ?? '-');
  return readTyped('turn', bytes, name).value;
}
