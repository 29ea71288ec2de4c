import type { Repository } from '../git/repository.js';
import type { Policy } from '../model/formats.js';
import type { SandboxDriver } from '../sandbox/sandbox.js';

/** What it takes to put a commit of this repository in a sandbox. */
export interface Workbench {
  driver: SandboxDriver;
  repository: Repository;
  policy: Policy;
  /** The name of the owner's main branch. */
  main?: string;
  /** The process whose lease covers the sandboxes. */
  holder: string;
  cacheDir: string;
}
