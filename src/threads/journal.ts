import { InputError } from '../model/errors.js';
import { foldThread, isClosed, type Thread, type ThreadEvent, threadSubject } from '../model/thread.js';
import type { Store } from '../store/store.js';

export function findThread(store: Store, name: string): Thread | undefined {
  return foldThread(name, store.entries({ subject: threadSubject(name) }));
}

export function knownThread(store: Store, name: string): Thread {
  const thread = findThread(store, name);
  if (!thread) throw new InputError(`There is no thread ${name}.`, { fix: '`relay thread status` lists them.' });
  return thread;
}

export function threadNames(store: Store): string[] {
  return store.entries({ type: 'thread_opened' }).map(({ subject }) => subject.slice(threadSubject('').length));
}

export function openThreads(store: Store): Thread[] {
  return threadNames(store)
    .filter((name) => store.last({ subject: threadSubject(name) })?.type !== 'thread_closed')
    .map((name) => knownThread(store, name))
    .filter((thread) => !isClosed(thread));
}

/** Journals the event, with a notice where it leaves the thread to the owner. */
export function record(store: Store, name: string, event: ThreadEvent): Thread {
  const { type, ...data } = event;
  const notice =
    event.type === 'thread_waiting'
      ? ({
          event: event.state === 'paused' ? 'question' : 'blocked',
          about: `thread ${name}`,
          message: `${event.reason} \`relay thread show ${name}\` says how to decide.`,
        } as const)
      : undefined;
  store.append(threadSubject(name), type, data, notice);
  return knownThread(store, name);
}
