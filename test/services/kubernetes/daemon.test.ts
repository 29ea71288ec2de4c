import { expect, test } from 'vitest';
import { commandAgent, NODE_POLICY } from '../../support/owner.js';
import { processesWith } from '../../support/watch.js';
import { makeNamespace } from '../support/cluster.js';
import { kubernetesSetting, makeOwnerOn } from '../support/sandboxes.js';
import { CHEATS_ONCE, daemonWithWaitingWorker, TRANSCRIPT, tellMainStory, waitsOnce } from '../support/stories.js';

test('a cheat fails, a fix passes and replays, setup runs once for all pods, and no pod is left', async () => {
  const namespace = await makeNamespace();
  const show = 'echo "SET UP AS $(cat "$HOME/stamp")"';
  const policy = {
    ...NODE_POLICY,
    setup: 'cat /proc/sys/kernel/random/uuid >"$HOME/stamp"',
    test: `test -s "$HOME/stamp" && ${NODE_POLICY.test}`,
  };
  const worker = commandAgent(`${show}; echo "IN $(cat /etc/hostname)"; ${CHEATS_ONCE.run}`);
  const owner = await makeOwnerOn(await kubernetesSetting(namespace), { policy, worker });
  await tellMainStory(owner);

  const [first, second] = [1, 2].map((attempt) =>
    /SET UP AS (\S+)\nIN (\S+)/.exec(owner.evidence(`fix-add/${attempt}/round-1/transcript.log`)),
  );
  expect(second[1]).toBe(first[1]);
  expect(second[2]).not.toBe(first[2]);
  expect(JSON.parse(owner.evidence('fix-add/2/launch.json')).sandbox).toMatchObject({
    driver: 'kubernetes',
    toolchain: { image: expect.stringMatching(/^sha256:[0-9a-f]{64}$/) },
  });
  expect(await namespace.pods()).toEqual([]);
});

test('a pod is restricted and placed as configured; after a daemon crash it is adopted, and a stray one deleted', async () => {
  const marker = `83${process.pid}`;
  const namespace = await makeNamespace();
  await namespace.apply({
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: namespace.name },
    handler: 'runc',
  });
  const { sandbox, env } = await kubernetesSetting(namespace);
  const kubernetes = {
    node_selector: { 'kubernetes.io/hostname': 'test-node' },
    tolerations: [{ key: 'sandboxes', operator: 'Exists' }],
    runtime_class: namespace.name,
  };
  const config = { worker: waitsOnce(marker), limits: { attempts: 1 } };
  const owner = await makeOwnerOn({ sandbox: { ...sandbox, kubernetes }, env }, config);
  const daemon = await daemonWithWaitingWorker(owner);

  const { metadata, spec } = await namespace.workerPod();
  const amounts = { cpu: expect.any(String), memory: expect.any(String), 'ephemeral-storage': expect.any(String) };
  const container = {
    imagePullPolicy: 'IfNotPresent',
    securityContext: { readOnlyRootFilesystem: true, runAsUser: expect.toBeOneOf([61000, 61001]) },
    resources: { requests: amounts, limits: amounts },
  };
  expect(spec).toMatchObject({
    containers: [container, container],
    automountServiceAccountToken: false,
    activeDeadlineSeconds: expect.any(Number),
    nodeSelector: kubernetes.node_selector,
    tolerations: expect.arrayContaining(kubernetes.tolerations),
    runtimeClassName: namespace.name,
  });
  expect(processesWith(marker)).not.toEqual([]);
  daemon.process.kill('SIGKILL');
  await daemon.process;

  const annotations = { ...metadata.annotations, 'relay.sandbox': 'grader-of-a-dead-daemon' };
  const labels = { ...metadata.labels, 'relay.sandbox': 'stray' };
  await namespace.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'stray', labels, annotations }, spec });
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
  expect(owner.evidence(TRANSCRIPT)).toContain('FOUND kept');
  expect(processesWith(marker)).toEqual([]);
  expect(await namespace.pods()).toEqual([]);
});
