import { afterAll, beforeAll, expect, test } from 'vitest';
import { processesWith } from '../../support/watch.js';
import { capture, MB, makeRig, markedSleep, type OpenDriver, type Rig, sh } from '../rig.js';

/** Each offender takes a fixed amount, a few times its limit, and then waits: a broken limit cannot harm the host. */
export function limits(open: OpenDriver): void {
  let rig: Rig;
  beforeAll(async () => {
    rig = await makeRig(open, { memoryBytes: 192 * MB, pids: 48, diskBytes: 8 * MB });
  });
  afterAll(() => rig.dispose());

  const offenders = {
    memory: `node -e 'const held = Buffer.alloc(${384 * MB}, 1); setInterval(() => held, 1000)'`,
    pids: '(for each in $(seq 150); do SLEEP & done); exec SLEEP',
    disk: `head -c ${32 * MB} /dev/urandom >filler; SLEEP`,
  };

  test.for(Object.entries(offenders))('stops a run that passes its %s limit', async ([name, command]) => {
    const { limits } = await rig.driver.facts();
    expect(limits.find((limit) => limit.name === name).enforcement).not.toBe('none');
    const [offender, neighbour] = await Promise.all([rig.open(), rig.open()]);
    const sleep = markedSleep();
    const result = await capture(offender, `echo began; ${command.replaceAll('SLEEP', sleep.command)}`);
    expect(result).toMatchObject({ stopped: name, stdout: 'began\n' });
    expect(processesWith(sleep.marker)).toEqual([]);
    expect(await sh(neighbour, 'echo well >f; cat f')).toBe('well');
    await Promise.all([offender.destroy(), neighbour.destroy()]);
  });
}
