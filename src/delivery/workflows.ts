import { parse } from 'yaml';
import { entriesAt, textOf } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import { childrenOf } from '../git/tree.js';
import { oneLine } from '../model/text.js';

const FOLDERS = ['.github/workflows', '.gitea/workflows', '.forgejo/workflows'];
/** A workflow with none but these does not start for a pull request, unless it has `push` or `pull_request` too. */
const UNRELATED_EVENTS = ['schedule', 'workflow_dispatch', 'merge_group', 'release', 'workflow_call'];

type Filters = Partial<Record<'branches' | 'branches-ignore' | 'tags' | 'tags-ignore', string | string[]>> | null;

interface Workflow {
  path: string;
  events: Record<string, Filters>;
  jobs: string[];
}

export interface Branches {
  head: string;
  target: string;
}

/** Why a check will never be reported on a pull request, where the workflow files in `commit` show that. */
export async function whyNeverRuns(
  repository: Repository,
  commit: string,
  check: string,
  branches: Branches,
): Promise<string | undefined> {
  const having = (await workflowsIn(repository, commit)).filter(({ jobs }) => jobs.some((job) => isOfJob(check, job)));
  const [first] = having;
  if (!first || having.some(({ events }) => mayStart(events, branches))) return undefined;
  const [name, path] = [oneLine(check), oneLine(first.path)];
  return `The required check ${name} never starts: ${path} does not run for pull requests into ${branches.target}. Add that branch under \`on: pull_request: branches:\` there.`;
}

async function workflowsIn(repository: Repository, commit: string): Promise<Workflow[]> {
  const workflows: Workflow[] = [];
  for (const [folder, entry] of await entriesAt(repository, commit, FOLDERS)) {
    for (const [name, file] of await childrenOf(repository, entry)) {
      const workflow = /\.ya?ml$/.test(name) && readWorkflow(await textOf(repository, file));
      if (workflow) workflows.push({ path: `${folder}/${name}`, ...workflow });
    }
  }
  return workflows;
}

/** A file that is no workflow tells nothing. */
function readWorkflow(text: string): Omit<Workflow, 'path'> | undefined {
  try {
    const { on, jobs } = parse(text, { logLevel: 'error' });
    const isList = typeof on === 'string' || Array.isArray(on);
    return {
      events: isList ? Object.fromEntries([on].flat().map((event) => [event, null])) : { ...on },
      jobs: Object.entries<{ name?: string }>(jobs).map(([id, { name = id }]) => String(name)),
    };
  } catch {
    return undefined;
  }
}

/** GitHub names a check `JOB`, `JOB (MATRIX)` or `JOB / CALLED JOB`, and Gitea `WORKFLOW / JOB (EVENT)`. */
function isOfJob(check: string, job: string): boolean {
  const [fixed = '', expression] = job.split('${{');
  if (expression !== undefined) return fixed.trim() !== '' && check.includes(fixed);
  return check === job || check.split(' / ').some((part) => part === job || part.startsWith(`${job} (`));
}

function mayStart(events: Workflow['events'], { head, target }: Branches): boolean {
  return Object.entries(events).some(([event, filters]) => {
    if (event === 'pull_request' || event === 'pull_request_target') return admits(filters, target);
    if (event !== 'push') return !UNRELATED_EVENTS.includes(event);
    const onlyTags = (filters?.tags || filters?.['tags-ignore']) && !filters.branches && !filters['branches-ignore'];
    return !onlyTags && admits(filters, head);
  });
}

/** The last pattern that matches decides. One that is not understood here may let the branch through. */
function admits(filters: Filters, branch: string): boolean {
  const patterns = [filters?.branches ?? filters?.['branches-ignore'] ?? []].flat().map(String);
  if (patterns.length === 0 || patterns.some((one) => /[?+[\\]|(\*.*){5}/.test(one))) return true;
  const last = patterns.findLast((pattern) => {
    const source = pattern
      .replace(/^!/, '')
      .replace(/\*\*|\W/g, (part) => (part === '**' ? '.*' : part === '*' ? '[^/]*' : `\\${part}`));
    return new RegExp(`^${source}$`).test(branch);
  });
  return (last !== undefined && !last.startsWith('!')) === Boolean(filters?.branches);
}
