import { LostLayer } from '../sandbox/lost-layer.js';
import type { Layer, SandboxDriver } from '../sandbox/sandbox.js';

/**
 * Gives a check that rejects unless the layer is still as it is now. A result from a sandbox counts only if the check
 * passes afterwards: a file that the cache lost meanwhile would look like the worker's doing.
 */
export async function guardLayer(driver: SandboxDriver, { key }: Layer): Promise<() => Promise<void>> {
  const before = await driver.findLayer(key);
  if (!before) throw new LostLayer();
  return async () => {
    // Another attempt may have made it again, under the same key.
    if ((await driver.findLayer(key))?.fingerprint !== before.fingerprint) throw new LostLayer();
  };
}
