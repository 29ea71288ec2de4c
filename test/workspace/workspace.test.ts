import { expect, type MockInstance, test, vi } from 'vitest';
import { commitTree, editTree, treeOf } from '../../src/git/objects.js';
import { TailSink } from '../../src/host/streams.js';
import { SERVICE_FAILED } from '../../src/workspace/services.js';
import { adoptWorkspace, openWorkspace } from '../../src/workspace/workspace.js';
import { makeRepo } from '../support/repo.js';
import { makeBench, sh, type TestBench } from '../support/workbench.js';

const FILES = { 'a.txt': 'a\n', 'dir/b.txt': 'b\n' };

async function child({ bench: { repository } }: TestBench, base: string): Promise<string> {
  const edits = [
    { path: 'dir', content: 'now a file\n' },
    { path: 'a.txt', content: 'changed\n' },
    { path: 'lib/x', content: 'forced\n' },
  ];
  return commitTree(repository, { tree: await editTree(repository, base, edits), parents: [base], message: 'Child' });
}

test('a workspace is exactly its commit, and its siblings see none of it', async () => {
  const at = await makeBench(makeRepo(FILES), { setup: 'mkdir lib; echo installed >lib/x' });
  const prepared = await at.prepare();
  const commit = await child(at, prepared.base);
  const workspace = await at.open(prepared, commit);
  const state = 'cat a.txt dir lib/x; git status --short; git rev-parse HEAD';
  expect(await sh(workspace, state)).toBe(`changed\nnow a file\nforced\n${commit}`);
  expect(await workspace.drift()).toEqual([]);
  expect((await workspace.capture()).tree).toBe(await treeOf(at.bench.repository, commit));

  const sibling = await at.open(prepared);
  expect(await sh(sibling, `cat a.txt lib/x; git cat-file -e ${commit} || echo unknown`)).toBe('a\ninstalled\nunknown');
  await sh(workspace, 'git checkout -q HEAD~ -- a.txt');
  expect(await workspace.drift()).toEqual(['a.txt']);
});

test('a checkout that is not its commit is caught before anything runs', async () => {
  // Setup leaves a false copy of a blob that the candidate will bring.
  const setup = `id=$(echo changed | git hash-object --stdin); forged=$(echo forged | git hash-object -w --stdin)
    path() { echo .git/objects/$(echo $1 | sed 's|..|&/|'); }
    mkdir -p $(dirname $(path $id)); mv $(path $forged) $(path $id)`;
  const at = await makeBench(makeRepo(FILES), { setup });
  const prepared = await at.prepare();
  await expect(at.open(prepared, await child(at, prepared.base))).rejects.toThrow(/check out|differs from that commit/);
  expect(await at.bench.driver.reap(() => 'destroy')).toEqual([]);
});

test('a released workspace is adopted with its work, unless its checkout was not finished', async () => {
  const at = await makeBench(makeRepo(FILES));
  const prepared = await at.prepare();
  const request = { id: 'work', commit: prepared.base };
  expect(await adoptWorkspace(at.bench, prepared, request)).toBeUndefined();
  const workspace = await openWorkspace(at.bench, prepared, request);
  await sh(workspace, 'echo half >a.txt');
  await workspace.release();

  const adopted = await adoptWorkspace(at.bench, prepared, request);
  expect(await adopted?.drift()).toEqual(['a.txt']);
  await adopted?.release();
  expect(
    await adoptWorkspace(at.bench, prepared, { ...request, commit: await child(at, prepared.base) }),
  ).toBeUndefined();
});

test('an aborted adoption keeps the work, and a named pipe does not hold one up', async () => {
  const at = await makeBench(makeRepo(FILES));
  const prepared = await at.prepare();
  const request = { id: 'work', commit: prepared.base };
  const workspace = await openWorkspace(at.bench, prepared, request);
  await sh(workspace, 'echo half >a.txt');
  await workspace.release();
  const signal = AbortSignal.abort(new Error('No longer wanted.'));
  await expect(adoptWorkspace(at.bench, prepared, { ...request, signal })).rejects.toBe(signal.reason);

  const adopted = await adoptWorkspace(at.bench, prepared, request);
  expect(await sh(adopted, 'cat a.txt; rm .git/relay-commit; mkfifo .git/relay-commit')).toBe('half');
  await adopted.release();
  expect(await adoptWorkspace(at.bench, prepared, request)).toBeUndefined();
});

test('services start in order before each run, and leave it its input and its status', async () => {
  const services = [
    { name: 'first', run: 'sleep 0.2; cat a.txt >/tmp/first; sleep 600', ready: 'test -s /tmp/first' },
    { name: "it's detached", run: 'cp /tmp/first /tmp/second &', ready: 'test -s /tmp/second' },
  ];
  const at = await makeBench(makeRepo(FILES), { services });
  const prepared = await at.prepare();
  const workspace = await at.open(prepared);
  for (const stdin of ['one', 'two']) {
    const stdout = new TailSink(100);
    const { exitCode } = await workspace.run({ command: 'cat /tmp/second -; exit 3', cwd: '/tmp', stdin, stdout });
    expect([exitCode, stdout.text()]).toEqual([3, `a\n${stdin}`]);
  }
  const plain = await openWorkspace(at.bench, prepared, { id: 'plain', commit: prepared.base });
  expect(await sh(plain, 'ls /tmp')).toBe('');
});

test('a service that fails is named with its output, and the command does not run', async () => {
  const services = [{ name: 'db', run: 'echo no data folder; exit 2', ready: 'false' }];
  const at = await makeBench(makeRepo(FILES), { services });
  const workspace = await at.open(await at.prepare());
  const output = new TailSink(1000);
  const { exitCode } = await workspace.run({ command: 'echo ran', stdout: output, stderr: output });
  expect([exitCode, output.text()]).toEqual([
    SERVICE_FAILED,
    'relay: the service db exited with status 2:\nno data folder\n',
  ]);
});

test('drift needs no run where nothing was written, and is found however a write is disguised', async () => {
  const at = await makeBench(makeRepo({ ...FILES, 'dir/c.txt': 'c\n' }));
  const prepared = await at.prepare();
  const { repository, driver } = at.bench;
  const tree = await editTree(repository, prepared.base, [{ path: 'dir/b.txt', content: 'B\n' }]);
  const commit = await commitTree(repository, { tree, parents: [prepared.base], message: 'Child' });
  const open = driver.open.bind(driver);
  let runs: MockInstance;
  driver.open = async (request) => {
    const sandbox = await open(request);
    runs = vi.spyOn(sandbox, 'run');
    return sandbox;
  };

  const untouched = await at.open(prepared);
  await sh(untouched, 'cat a.txt dir/*; echo x >~/cache');
  expect(await untouched.drift()).toEqual([]);
  expect(runs).toHaveBeenCalledTimes(1);

  for (const [command, drifted] of [
    ['cp -p dir/b.txt ~/b; echo X >dir/b.txt; touch -r ~/b dir/b.txt', 'dir/b.txt'],
    ['mv dir/b.txt ~/b; rm -r dir; mkdir dir; mv ~/b dir/b.txt', 'dir/c.txt'],
    ['chmod +x a.txt', 'a.txt'],
    ['rm a.txt; mkfifo a.txt', 'a.txt'],
  ]) {
    const workspace = await at.open(prepared, commit);
    await sh(workspace, `${command}; sleep 0.02`);
    expect(await workspace.drift()).toEqual([drifted]);
  }
});
