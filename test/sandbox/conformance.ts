import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { isolation } from './conformance/isolation.js';
import { limits } from './conformance/limits.js';
import { runs } from './conformance/runs.js';
import { workspaces } from './conformance/workspaces.js';
import { makeRig, type OpenDriver, type Rig } from './rig.js';

/**
 * What src/sandbox/sandbox.ts promises, for any driver. Its sandboxes need git, Node and coreutils, and their
 * processes must show in this machine's /proc.
 */
export function conformance(name: string, open: OpenDriver): void {
  describe(name, () => {
    let shared: Rig;
    beforeAll(async () => {
      shared = await makeRig(open, { env: { FROM_CONFIG: 'configured' }, pids: 1024 });
    });
    afterEach(() => shared.driver.reap(() => 'destroy'));
    afterAll(() => shared.dispose());

    describe('runs', () => runs(() => shared));
    describe('isolation', () => isolation(open));
    describe('workspaces', () => workspaces(() => shared, open));
    describe('limits', () => limits(open));
  });
}
