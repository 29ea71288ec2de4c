import type { Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';

const POLL_MS = 200;

export interface Watched {
  subject: string;
  /** Why the work is no longer wanted, if it is not. Asked whenever the subject's journal has grown. */
  withdrawn?(): string | undefined;
}

/** Aborts with `outer`, after `limits.timeout`, or once any process withdraws the work. */
export async function whileWanted<T>(
  { config, store }: Runtime,
  { subject, withdrawn }: Watched,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { timeoutMs } = config.limits;
  const deadline = performance.now() + timeoutMs;
  const ended = new AbortController();
  let seen: number | undefined;
  const check = (): void => {
    const seq = store.last({ subject })?.seq;
    const reason = seq !== seen && withdrawn?.();
    seen = seq;
    if (reason) ended.abort(new Refusal(reason));
    if (performance.now() >= deadline) ended.abort(new Error(`It ran past limits.timeout (${timeoutMs / 1000} s).`));
  };
  check();
  const timer = setInterval(check, POLL_MS);
  try {
    return await work(AbortSignal.any([outer, ended.signal]));
  } finally {
    clearInterval(timer);
  }
}
