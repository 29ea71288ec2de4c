import type { Check } from '../forge.js';
import { hasStatus } from '../transport.js';
import { type Client, unlessDenied } from './client.js';

/** Any other conclusion, such as `cancelled`, says nothing about the code. */
const CONCLUSIONS: Record<string, Check['state']> = {
  success: 'green',
  neutral: 'skipped',
  skipped: 'skipped',
  failure: 'red',
  timed_out: 'red',
};
const STATUSES: Record<string, Check['state']> = { success: 'green', failure: 'red', error: 'red' };

type Run = Check & { run: number; suite?: number };

export async function checksOn(client: Client, ref: string): Promise<Check[]> {
  const { octokit, paged } = client;
  // Statuses come newest first.
  const statuses = await octokit.paginate(octokit.rest.repos.listCommitStatusesForRef, { ...paged, ref });
  const latest = new Map(statuses.toReversed().map((status) => [status.context, status]));
  const runs = (await checkRuns(client, ref)) ?? (await actionsJobs(client, ref));
  // `filter=latest` works within one check suite, and each run of a workflow has its own. Two workflows may name a job alike.
  const hasTwins = new Set(runs.map(({ name }) => name)).size < runs.length;
  const known = hasTwins ? await workflowRuns(client, ref).catch(unlessDenied) : [];
  const workflowOf = new Map(known?.map(({ check_suite_id, workflow_id }) => [check_suite_id, workflow_id]));
  const newest = new Map(
    runs.sort((a, b) => a.run - b.run).map((run) => [`${run.app} ${workflowOf.get(run.suite)} ${run.name}`, run]),
  );
  return [
    ...[...latest.values()].map(({ context, state, description, target_url }) => ({
      name: context,
      state: STATUSES[state] ?? 'pending',
      detail: [description, target_url].filter(Boolean).join('\n'),
    })),
    ...newest.values(),
  ];
}

/** Undefined for a fine-grained token, which cannot be given the Checks API. */
export async function checkRuns({ octokit, paged }: Client, ref: string): Promise<Run[] | undefined> {
  try {
    const runs = await octokit.paginate(octokit.rest.checks.listForRef, { ...paged, ref, filter: 'latest' });
    return runs.map(({ id, name, conclusion, output, html_url, app, check_suite }) => ({
      name,
      state: CONCLUSIONS[conclusion ?? ''] ?? 'pending',
      detail: [output.title, output.summary, output.text, html_url].filter(Boolean).join('\n'),
      app: app?.id,
      run: id,
      suite: check_suite?.id,
    }));
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

function workflowRuns(
  { octokit, paged }: Client,
  head_sha: string,
): Promise<{ id: number; workflow_id: number; check_suite_id?: number }[]> {
  return octokit.paginate(octokit.rest.actions.listWorkflowRunsForRepo, { ...paged, head_sha });
}

async function actionsJobs(client: Client, commit: string): Promise<Run[]> {
  const { octokit, paged } = client;
  const { actions } = octokit.rest;
  const found: Run[] = [];
  for (const { id: run_id, check_suite_id: suite } of await workflowRuns(client, commit)) {
    for (const job of await octokit.paginate(actions.listJobsForWorkflowRun, { ...paged, run_id, filter: 'latest' }))
      found.push({
        name: job.name,
        state: CONCLUSIONS[job.conclusion ?? ''] ?? 'pending',
        detail: job.html_url ?? '',
        run: job.id,
        suite,
      });
  }
  return found;
}

/** Actions leaves a check's own output empty. A job has the id of its check run. */
export async function outputOf(
  { octokit, at, download }: Client,
  run: number,
): Promise<{ annotations: string[]; log: string }> {
  const listed = await octokit.rest.checks
    .listAnnotations({ ...at, check_run_id: run, per_page: 50 })
    .catch(unlessDenied);
  const annotations = (listed?.data ?? [])
    .toSorted((a, b) => Number(b.annotation_level === 'failure') - Number(a.annotation_level === 'failure'))
    .map(({ path, start_line, title, message }) =>
      [`${path}:${start_line}`, title, message].filter(Boolean).join(': '),
    );
  // The log may have expired, or lie on a host that is out of reach. The revision goes on without it.
  const whole = await download(`/actions/jobs/${run}/logs`).catch(() => '');
  // The job's clean-up follows its last error.
  const lastError = whole.lastIndexOf('##[error]');
  const end = lastError < 0 ? -1 : whole.indexOf('\n', lastError);
  return { annotations, log: (end < 0 ? whole : whole.slice(0, end)).replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, '') };
}
