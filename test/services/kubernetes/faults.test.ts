import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { commandAgent, type Owner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { startDaemon, until, untilState } from '../../support/watch.js';
import { makeNamespace, type Namespace } from '../support/cluster.js';
import { kubernetesSetting, makeOwnerOn } from '../support/sandboxes.js';
import { daemonWithWaitingWorker, pauseOf, suspensionsOf, TRANSCRIPT } from '../support/stories.js';

const wait = 'touch "$HOME/begun"; echo WAITING; sleep 3600';
const worker = commandAgent(`if [ -f "$HOME/begun" ]; then echo RESUMED; ${FIX_ADD}; else ${wait}; fi`);

/** Puts a forwarder between the account and the API server, and gives the function that cuts its connections. */
async function interpose({ kubeconfig }: Namespace): Promise<() => void> {
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const api = new URL(config.clusters[0].cluster.server);
  const sockets = [];
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: api.hostname, port: Number(api.port), noDelay: true });
    for (const socket of [near, far]) sockets.push(socket.on('error', () => undefined));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  config.clusters[0].cluster.server = `https://127.0.0.1:${server.address().port}`;
  writeFileSync(kubeconfig, JSON.stringify(config));
  onTestFinished(() => void server.close());
  return () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
}

async function expectNoLaunch(owner: Owner, reason: RegExp): Promise<void> {
  const { exitCode, stderr } = await owner.try('daemon', '--until-idle');
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(reason)]);
  expect(await owner.status()).toMatchObject({ state: 'queued', attempts: 0 });
}

test('a pod that is deleted or evicted mid-run, and a dropped stream, cost the spec no attempt', async () => {
  const namespace = await makeNamespace();
  const cut = await interpose(namespace);
  const owner = await makeOwnerOn(await kubernetesSetting(namespace), { worker, limits: { attempts: 1 } });
  const untilWaiting = (times: number) => until(() => owner.evidence(TRANSCRIPT).split('WAITING').length > times);
  await daemonWithWaitingWorker(owner);

  const deleted = (await namespace.workerPod()).metadata.name;
  await namespace.kubectl(['delete', 'pod', deleted]);
  await untilWaiting(2);
  const evicted = (await namespace.workerPod()).metadata.name;
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: evicted } };
  const path = `/api/v1/namespaces/${namespace.name}/pods/${evicted}/eviction`;
  await namespace.kubectl(['create', '--raw', path, '-f', '-'], eviction);
  await untilWaiting(3);
  cut();

  await untilState(owner, 'passed');
  expect(await owner.status()).toMatchObject({ attempts: 1 });
  expect(suspensionsOf(owner)).toMatchObject([
    { cause: 'infra', reason: expect.stringContaining(`The pod ${deleted} was deleted`) },
    { cause: 'infra', reason: expect.stringMatching(`The pod ${evicted} was .*evicted`) },
    { cause: 'infra', reason: expect.stringMatching(/The stream to the pod \S+ was dropped/) },
  ]);
  expect(owner.evidence(TRANSCRIPT)).toContain('RESUMED');
  expect(await namespace.pods()).toEqual([]);
  await owner.relay('verify');
});

test('nothing launches on a cluster that accepts the policy and ignores it', async () => {
  const namespace = await makeNamespace('unenforced');
  expect(await namespace.kubectl(['get', 'networkpolicies', '-o', 'name'])).toContain('relay-deny-all');
  const owner = await makeOwnerOn(await kubernetesSetting(namespace));
  await owner.approve();
  await expectNoLaunch(
    owner,
    /does not enforce the deny-all NetworkPolicy: a sandbox reached another pod and was reached/,
  );
  expect(await namespace.pods()).toEqual([]);
});

test('a policy that covers only one direction is refused', async () => {
  const namespace = await makeNamespace();
  const patch = JSON.stringify({ spec: { policyTypes: ['Ingress'] } });
  await namespace.kubectl(['patch', 'networkpolicy', 'relay-deny-all', '--type=merge', '-p', patch]);
  const owner = await makeOwnerOn(await kubernetesSetting(namespace));
  const { exitCode, stdout } = await owner.try('doctor', '--quick');
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining('a sandbox reached another pod.')]);
});

test('an image that cannot be pulled and an exhausted quota pause the work, which goes on once they are mended', async () => {
  const namespace = await makeNamespace();
  const { sandbox, env } = await kubernetesSetting(namespace);
  const owner = await makeOwnerOn({ sandbox: { ...sandbox, image: 'relay.invalid/absent:test' }, env });
  await owner.approve();
  await expectNoLaunch(owner, /cannot pull the image relay\.invalid\/absent:test/);

  await namespace.kubectl(['create', 'quota', 'small', '--hard=pods=0']);
  await namespace.kubectl(['wait', '--for=jsonpath={.status.hard.pods}=0', '--timeout=5m', 'quota/small']);
  owner.configure({ sandbox, limits: { attempts: 1 } });
  startDaemon(owner);
  expect(await until(() => pauseOf(owner))).toMatch(/The quota of the namespace \S+ is used up: .*small.*pods=0/);
  await namespace.kubectl(['delete', 'quota', 'small']);
  await untilState(owner, 'passed');
  expect(await owner.status()).toMatchObject({ attempts: 1 });
});

test('a pod that no node can take is reported with the reason that the scheduler gives', async () => {
  const namespace = await makeNamespace();
  const { sandbox, env } = await kubernetesSetting(namespace);
  const owner = await makeOwnerOn({ sandbox: { ...sandbox, kubernetes: { node_selector: { pool: 'absent' } } }, env });
  const { exitCode, stdout } = await owner.try('doctor', '--quick');
  expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/No node can take .*node affinity\/selector/)]);
  expect(await namespace.pods()).toEqual([]);
});

test("after a crash, a worker's pod that leaves no room for another is still resumed", async () => {
  const namespace = await makeNamespace();
  const { sandbox, env } = await kubernetesSetting(namespace);
  const owner = await makeOwnerOn({ sandbox: { ...sandbox, cpus: 1 }, env }, { worker });
  const daemon = await daemonWithWaitingWorker(owner);
  daemon.process.kill('SIGKILL');
  await daemon.process;
  await namespace.kubectl(['create', 'quota', 'small', '--hard=requests.cpu=400m']);
  await namespace.kubectl(['wait', '--for=jsonpath={.status.used.requests\\.cpu}=260m', '--timeout=5m', 'quota/small']);

  startDaemon(owner);
  await until(() => owner.evidence(TRANSCRIPT).includes('RESUMED'));
  await namespace.kubectl(['delete', 'quota', 'small']);
  await untilState(owner, 'passed');
});

// A pod has ten minutes to start, so a Relay that waited for it would outlast this test's limit.
test('a cancellation does not wait for a pod that never starts', { timeout: 8 * 60_000 }, async () => {
  const namespace = await makeNamespace();
  const runtimeClass = (handler: string) => ({
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: namespace.name },
    handler,
  });
  await namespace.apply(runtimeClass('runc'));
  const { sandbox, env } = await kubernetesSetting(namespace);
  const owner = await makeOwnerOn({ sandbox: { ...sandbox, kubernetes: { runtime_class: namespace.name } }, env });
  await owner.approve();
  startDaemon(owner);
  await untilState(owner, 'passed');

  await namespace.kubectl(['replace', '--force', '-f', '-'], runtimeClass('absent'));
  await owner.approve({ id: 'stuck' });
  await until(async () => (await namespace.kubectl(['get', 'events'])).includes('no runtime for "absent"'));
  await owner.relay('cancel', 'stuck');
  await untilState(owner, 'cancelled', 'stuck');
  await until(async () => (await namespace.pods()).length === 0);
  expect(suspensionsOf(owner, 'stuck')).toEqual([]);
  expect(owner.result('stuck/1').outcome).toBe('cancelled');
});
