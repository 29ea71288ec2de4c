import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { makeOwner } from '../../support/owner.js';
import { until } from '../../support/watch.js';
import { MANIFESTS, makeNamespace, manifest, type Namespace } from '../support/cluster.js';
import { exported } from '../support/environment.js';
import { asRoot } from '../support/root.js';
import { kubernetesSetting } from '../support/sandboxes.js';

const TOP = join(MANIFESTS, '../..');
const IMAGE = 'relay.invalid/daemon:test';

let namespace: Namespace;
let clusterDir: string;

beforeAll(async () => {
  namespace = await makeNamespace();
  clusterDir = dirname(exported('RELAY_TEST_ADMIN_KUBECONFIG', 'kubernetes'));
});

/** Builds daemon.Dockerfile, without the development packages, and puts the image on the node. */
async function installDaemonImage(): Promise<void> {
  const run = execa({ cwd: TOP, env: { DOCKER_BUILDKIT: '0' } });
  const { stdout } = await run`npm ls --omit=dev --all --parseable`;
  const packages = stdout.split('\n').flatMap((path) => relative(TOP, path) || []);
  const context = ['package.json', 'dist', 'assets', 'schemas', 'policies', 'sandbox', 'skill', ...packages];
  const base = `BASE=${exported('RELAY_TEST_BASE_IMAGE', 'docker')}`;
  await run({ buffer: false })`tar -c --hard-dereference ${context}`
    .pipe`docker build --network none --build-arg ${base} -f sandbox/kubernetes/daemon.Dockerfile -t ${IMAGE} -`;
  const archive = join(dirname(clusterDir), 'daemon-image.tar');
  await run`docker save -o ${archive} ${IMAGE}`;
  await asRoot(
    'ctr',
    '--address',
    `${clusterDir}/containerd.sock`,
    '--namespace',
    'k8s.io',
    'images',
    'import',
    archive,
  );
}

async function provideVolume(): Promise<void> {
  const path = join(dirname(clusterDir), namespace.name);
  mkdirSync(path);
  const onAnyNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'Exists' }] };
  await namespace.apply({
    ...{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: namespace.name } },
    spec: {
      ...{ capacity: { storage: '50Gi' }, accessModes: ['ReadWriteOnce'], local: { path } },
      claimRef: { namespace: namespace.name, name: 'data-relay-0' },
      nodeAffinity: { required: { nodeSelectorTerms: [onAnyNode] } },
    },
  });
}

test('the account may manage pods in its namespace, and nothing else', async () => {
  const can = async (...what: string[]) => {
    const account = `system:serviceaccount:${namespace.name}:relay`;
    return namespace.kubectl(['auth', 'can-i', ...what, '--as', account]).catch((error) => error.stdout);
  };
  expect(await can('create', 'pods')).toBe('yes');
  expect(await can('create', 'pods', '--namespace', 'default')).toBe('no');
  expect(await can('get', 'secrets')).toBe('no');
  expect(await can('delete', 'networkpolicies')).toBe('no');
  expect(await can('create', 'rolebindings')).toBe('no');
});

test('the namespace refuses a pod that is not restricted', async () => {
  const plain = ['run', 'plain', '--dry-run=server', '--image', exported('RELAY_TEST_POD_IMAGE', 'kubernetes')];
  await expect(namespace.kubectl(plain)).rejects.toThrow('violates PodSecurity "restricted');
});

test('the daemon runs in the cluster, on its volume and its own account, and passes a spec signed elsewhere', async () => {
  await Promise.all([installDaemonImage(), provideVolume()]);
  const daemon = manifest('daemon.yaml');
  daemon.spec.template.spec.containers[0].image = IMAGE;
  await namespace.kubectl(['apply', '--warnings-as-errors', '-f', '-'], daemon);
  await namespace.kubectl(['rollout', 'status', 'statefulset/relay', '--timeout=10m']);
  const inPod = (script: string) => namespace.kubectl(['exec', 'relay-0', '--', 'sh', '-ec', script]);
  const copyIn = (from: string, to: string) => namespace.kubectl(['cp', from, `relay-0:${to}`]);

  const { sandbox } = await kubernetesSetting(namespace);
  const owner = await makeOwner();
  await copyIn(owner.repo.dir, '/data/repo');
  await copyIn(`${owner.key}.pub`, '/tmp/owner.pub');
  await inPod('relay init --repo /data/repo --signer /tmp/owner.pub');
  owner.configure({ repo: '/data/repo', sandbox });
  await copyIn(join(owner.home, 'relay.yaml'), '/data/home/relay.yaml');
  await inPod('touch /data/ready');

  owner.configure({ sandbox });
  writeFileSync(join(owner.home, 'home.json'), await inPod('cat /data/home/home.json'));
  await owner.approve();
  await copyIn(join(owner.home, 'inbox'), '/data/home/');
  await until(async () => (await inPod('sleep 1; ls /data/home/evidence/*/1/result.json || true')).trim());
  expect(JSON.parse(await inPod('cat /data/home/evidence/fix-add/1/result.json')).outcome).toBe('passed');
  await inPod('relay verify && relay show fix-add --html');
});
