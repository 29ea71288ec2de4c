import type { Home } from '../../config/home.js';
import { followJob } from '../../jobs/follow.js';
import type { Job } from '../../jobs/job.js';
import { type Runtime, withRuntime } from '../../jobs/runtime.js';

const WAIT_MS = 30_000;

/** Waits for whoever runs a cancelled job to end it. If nobody does, ends it here. */
export async function awaitCancel(home: Home, jobOf: (runtime: Runtime) => Job): Promise<void> {
  await withRuntime(home, async (runtime) => {
    const job = jobOf(runtime);
    await followJob(runtime, job, { signal: AbortSignal.timeout(WAIT_MS), enough: () => !job.state()?.cancelled });
  });
}
