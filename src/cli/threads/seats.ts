import { importOwnerCommit } from '../../git/base.js';
import { moveOwnerBranch } from '../../git/branches.js';
import { InputError } from '../../model/errors.js';
import type { Party, Seat, Thread } from '../../model/thread.js';
import { checkoutAt, ownGit } from '../../threads/checkout.js';
import { reviewerOf } from '../../threads/job.js';
import { checkName, joinThread, openThread } from '../../threads/seats.js';
import { refuseSecrets } from '../../threads/turn.js';
import { note } from '../output.js';
import { nameOf, openThreadContext, printStanding, type SeatOptions } from './context.js';

interface NewOptions extends SeatOptions {
  goal: string;
  done?: string[];
  seat?: Seat;
  drive?: Seat | 'both';
  base?: string;
}

export async function newThread(name: string, options: NewOptions): Promise<void> {
  const context = await openThreadContext(options);
  const { config, repository, store } = context;
  const { goal, done = [goal] } = options;
  if (![goal, ...done].every((line) => line.trim())) throw new InputError('--goal and --done may not be empty.');
  await refuseSecrets(context, [goal, done]);
  const seats = seatsFrom(options);
  if (seats.reviewer?.driven) reviewerOf(config);

  const checkout = await checkoutAt(repository, process.cwd());
  const start = await ownGit(checkout.top, [
    'rev-parse',
    '--verify',
    '--end-of-options',
    `${options.base ?? 'HEAD'}^{commit}`,
  ]);
  const base = await importOwnerCommit(repository, start);
  // Relay never moves a checked-out branch, so a producer that it drives has one of its own.
  const branch = seats.producer?.driven ? `relay-thread/${checkName(name, 'thread')}` : checkout.branch;
  if (!branch)
    throw new InputError('A thread follows a branch, and HEAD is detached.', {
      fix: 'Run `git switch -c NAME` first.',
    });
  if (seats.producer?.driven)
    await moveOwnerBranch(repository, {
      branch,
      from: undefined,
      to: await importOwnerCommit(repository, checkout.head),
    });

  const opening = {
    goal,
    done,
    branch,
    worktree: checkout.top,
    base,
    max_rounds: config.limits.reviewRounds,
    solo: false,
    seats,
  };
  printStanding(openThread(store, name, opening), options);
  if (!seats.producer || !seats.reviewer) note(`The other agent runs: relay thread join ${name} --as NAME`);
  note(`\`relay thread show ${name}\` says how to take the next turn.`);
}

export async function join(name: string, options: SeatOptions): Promise<void> {
  printStanding(joinThread((await openThreadContext(options)).store, name, nameOf(options)), options);
  note(`\`relay thread show ${name}\` says how to take the next turn.`);
}

function seatsFrom(options: NewOptions): Thread['seats'] {
  const { drive, seat = drive === 'producer' ? 'reviewer' : 'producer' } = options;
  if (drive === seat) throw new InputError(`The ${seat}'s seat cannot be both yours and driven.`);
  const party = (one: Seat): Party | null => {
    if (drive === one || drive === 'both')
      return { name: one === 'producer' ? 'relay-worker' : 'relay-reviewer', driven: true };
    return one === seat ? { name: nameOf(options), driven: false } : null;
  };
  return { producer: party('producer'), reviewer: party('reviewer') };
}
