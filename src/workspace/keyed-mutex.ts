/** Lets one caller at a time work on a name, so that attempts which start together share one setup. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<unknown>>();

  /** An abort ends the caller's own wait, and nobody else's. */
  async run<T>(name: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    const before = this.#last.get(name);
    const result = abortable(before, signal).then(work);
    const over = Promise.allSettled([before, result]).then(() => {
      if (this.#last.get(name) === over) this.#last.delete(name);
    });
    this.#last.set(name, over);
    return result;
  }
}

function abortable(wait: Promise<unknown> | undefined, signal: AbortSignal | undefined): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    void Promise.resolve(wait)
      .then(resolve)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}
