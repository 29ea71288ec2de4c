/** The first SIGINT or SIGTERM aborts `first`, and the next `second`. A third ends the process, as it would anyway. */
export function onSignals(): { first: AbortSignal; second: AbortSignal } {
  const [first, second] = [new AbortController(), new AbortController()];
  const handle = (): void => {
    if (!first.signal.aborted) {
      first.abort();
      return;
    }
    second.abort();
    process.off('SIGINT', handle).off('SIGTERM', handle);
  };
  process.on('SIGINT', handle).on('SIGTERM', handle);
  // `nohup` takes the output off the terminal and ignores SIGHUP, but Node undoes the second.
  if (!process.stdout.isTTY && !process.stderr.isTTY) process.on('SIGHUP', () => {});
  return { first: first.signal, second: second.signal };
}
