import { beforeAll } from 'vitest';
import { openKubernetesDriver } from '../../../src/sandbox/kubernetes/driver.js';
import { conformance } from '../../sandbox/conformance.js';
import { kubernetesSetting } from '../support/sandboxes.js';

let image: string;

beforeAll(async () => {
  const { sandbox, env } = await kubernetesSetting();
  image = sandbox.image;
  process.env.KUBECONFIG = env.KUBECONFIG;
});

conformance('kubernetes', (config, place) => openKubernetesDriver({ ...config, driver: 'kubernetes', image }, place));
