import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll } from 'vitest';
import { parse } from 'yaml';
import { tempDir } from '../../support/temp.js';
import { exported } from './environment.js';

export const MANIFESTS = join(import.meta.dirname, '../../../sandbox/kubernetes');

export function manifest(name: string) {
  return parse(readFileSync(join(MANIFESTS, name), 'utf8'));
}

const made: Namespace[] = [];

afterAll(async () => {
  await Promise.all(made.splice(0).map(({ kubectl, name }) => kubectl(['delete', 'namespace', name, '--wait=false'])));
});

export class Namespace {
  readonly #dir = tempDir();
  /** For the shipped least-privilege account, with this namespace as its default. */
  readonly kubeconfig = join(this.#dir, 'kubeconfig');

  constructor(readonly name: string) {}

  /** As the cluster's administrator. */
  kubectl = async (args: string[], input?: object): Promise<string> => {
    const env = { KUBECONFIG: exported('RELAY_TEST_ADMIN_KUBECONFIG', 'kubernetes'), KUBECACHEDIR: this.#dir };
    const program = exported('RELAY_TEST_KUBECTL', 'kubernetes');
    return (await execa(program, ['--namespace', this.name, ...args], { env, input: JSON.stringify(input) ?? '' }))
      .stdout;
  };

  apply(object: object): Promise<string> {
    return this.kubectl(['apply', '-f', '-'], object);
  }

  async pods() {
    return JSON.parse(await this.kubectl(['get', 'pods', '-o', 'json'])).items;
  }

  async workerPod() {
    return (await this.pods()).find(({ metadata }) => metadata.annotations['relay.sandbox'].endsWith('work-1'));
  }
}

/** A new namespace with the shipped manifests. The test cluster ignores policies where the prefix is `unenforced`. */
export async function makeNamespace(prefix = 'relay'): Promise<Namespace> {
  const namespace = new Namespace(`${prefix}-${randomUUID().slice(0, 8)}`);
  const shipped = manifest('namespace.yaml');
  await namespace.apply({ ...shipped, metadata: { ...shipped.metadata, name: namespace.name } });
  made.push(namespace);
  await namespace.kubectl(['apply', '-f', `${MANIFESTS}/rbac.yaml`, '-f', `${MANIFESTS}/network-policy.yaml`]);
  await namespace.kubectl(['wait', '--for=create', '--timeout=5m', 'serviceaccount/default']);

  const token = await namespace.kubectl(['create', 'token', 'relay', '--duration=6h']);
  const admin = parse(readFileSync(exported('RELAY_TEST_ADMIN_KUBECONFIG', 'kubernetes'), 'utf8'));
  const contexts = [{ name: 'test', context: { cluster: 'test', user: 'relay', namespace: namespace.name } }];
  writeFileSync(
    namespace.kubeconfig,
    JSON.stringify({ ...admin, contexts, users: [{ name: 'relay', user: { token } }] }),
  );
  return namespace;
}
