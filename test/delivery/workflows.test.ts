import { expect, test } from 'vitest';
import { whyNeverRuns } from '../../src/delivery/workflows.js';
import { importOwnerCommit } from '../../src/git/base.js';
import { openRepository } from '../../src/git/repository.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

const JOB = 'jobs: { test: {} }';

test.each([
  [`on: { pull_request: { branches: main }, push: { branches: [main] } }\n${JOB}`, 'test', true],
  [`on: { pull_request: { branches-ignore: ['ready-*'] } }\n${JOB}`, 'test (20, linux)', true],
  [`on: { pull_request: { branches: ['**', '!ready-for-main'] } }\n${JOB}`, 'CI / test (pull_request)', true],
  [`on: { push: { branches: ['*'] }, schedule: [] }\n${JOB}`, 'test', true],
  [`on: { push: { tags: ['v*'] } }\njobs: { a: { name: "Node \${{ matrix.node }}" } }`, 'Node 20', true],
  [`on: { push: { branches: ['relay/**'] } }\n${JOB}`, 'test', false],
  [`on: [push]\n${JOB}`, 'test', false],
  [`on: pull_request\n${JOB}`, 'test', false],
  [`on: { pull_request: { branches: ['ready-for-main+'] } }\n${JOB}`, 'test', false],
  [`on: { workflow_run: { workflows: [a] } }\n${JOB}`, 'test', false],
  [`on: { push: { branches: [main] } }\n${JOB}`, 'ci/circleci', false],
  ['{ not: [valid', 'test', false],
])('under %j, %s never starts: %s', async (workflow, check, never) => {
  const repo = makeRepo({ '.github/workflows/ci.yml': workflow });
  const repository = await openRepository({ repo: repo.dir, mirror: `${tempDir()}/mirror.git` });
  const branches = { head: 'relay/a', target: 'ready-for-main' };
  const why = await whyNeverRuns(repository, await importOwnerCommit(repository, 'HEAD'), check, branches);
  expect(why?.includes('.github/workflows/ci.yml') === true).toBe(never);
});
