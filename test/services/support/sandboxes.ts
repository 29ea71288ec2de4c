import { makeOwner, type Owner } from '../../support/owner.js';
import type { TestRepo } from '../../support/repo.js';
import { makeNamespace, type Namespace } from './cluster.js';
import { exported } from './environment.js';

/** `sandbox` goes into relay.yaml, and `env` into the environment of every Relay process. */
export interface SandboxSetting {
  sandbox: { driver: string; image?: string; [key: string]: unknown };
  env: Record<string, string>;
}

/** Needs scripts/services/docker.sh. The image has sh, git, Node and npm. */
export function dockerSetting(): SandboxSetting {
  const image = exported('RELAY_TEST_IMAGE', 'docker');
  return { sandbox: { driver: 'docker', image }, env: { DOCKER_HOST: exported('DOCKER_HOST', 'docker') } };
}

/** Needs scripts/services/kubernetes.sh. Its limits are small, so that one node has room for several tests' pods. */
export async function kubernetesSetting(given?: Namespace): Promise<SandboxSetting> {
  const image = exported('RELAY_TEST_POD_IMAGE', 'kubernetes');
  const { kubeconfig } = given ?? (await makeNamespace());
  return { sandbox: { driver: 'kubernetes', image, cpus: 1, memory: '1GB' }, env: { KUBECONFIG: kubeconfig } };
}

/** An owner whose Relay uses these sandboxes. A later `configure` must be given `sandbox` again. */
export async function makeOwnerOn(
  { sandbox, env }: SandboxSetting,
  config: object = {},
  repo?: TestRepo,
): Promise<Owner> {
  const owner = await makeOwner({ sandbox, ...config }, repo);
  Object.assign(owner.env, env);
  return owner;
}
