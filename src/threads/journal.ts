import { InputError } from '../model/errors.js';
import { isClosed, type Thread, type ThreadEvent, threadSubject } from '../model/thread.js';
import { foldThread } from '../model/thread-state.js';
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
  return store
    .openSubjects(['thread_opened', 'thread_turn', 'thread_frozen'], ['thread_closed'])
    .map((subject) => knownThread(store, subject.slice(threadSubject('').length)))
    .filter((thread) => !isClosed(thread));
}

export function record(store: Store, name: string, event: ThreadEvent): Thread {
  store.record(threadSubject(name), event);
  return knownThread(store, name);
}
