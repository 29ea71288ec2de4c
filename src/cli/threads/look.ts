import { threadDocument } from '../../threads/document.js';
import { knownThread, threadNames } from '../../threads/journal.js';
import { artifactTip } from '../../threads/turn.js';
import type { CommonOptions } from '../command.js';
import { print, printJson } from '../output.js';
import { openThreadContext, printStanding, threadStatus } from './context.js';

export async function status(name: string | undefined, options: CommonOptions): Promise<void> {
  const { store, repository } = await openThreadContext(options);
  const threads = (name ? [name] : threadNames(store)).map((one) => knownThread(store, one));
  const tips = await Promise.all(threads.map((thread) => artifactTip(repository, thread)));
  if (options.json && !name) printJson({ threads: threads.map((thread, index) => threadStatus(thread, tips[index])) });
  else if (threads.length === 0) print('No threads yet. `relay thread new` or `relay review` starts one.');
  else for (const [index, thread] of threads.entries()) printStanding(thread, options, tips[index]);
}

export async function show(name: string, options: CommonOptions): Promise<void> {
  const { store, repository } = await openThreadContext(options);
  const thread = knownThread(store, name);
  const tip = await artifactTip(repository, thread);
  if (options.json) printJson({ ...threadStatus(thread, tip), done: thread.done, history: thread.turns });
  else print(threadDocument(thread, tip).trimEnd());
}
