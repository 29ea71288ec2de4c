import { expect, test } from 'vitest';
import { damageInLayers } from '../../support/damage.js';
import { processesWith, until } from '../../support/watch.js';
import { begin, MB, markedSleep, newKey, type OpenDriver, type Rig, rigsFor, sh } from '../rig.js';

export function workspaces(rig: () => Rig, open: OpenDriver): void {
  const freshRig = rigsFor(open);

  test('each sandbox on a layer has its own copy, and layers stack', async () => {
    const key = newKey();
    expect(await rig().driver.findLayer(key)).toBeUndefined();
    const make = 'mkdir d; echo old >d/f; echo base >a; echo x >gone; chmod 700 a; ln -s a link; echo cached >~/c';
    const layer = await rig().layer(make, {}, key);
    expect(await rig().driver.findLayer(key)).toMatchObject(layer);

    const upper = await rig().layer('echo changed >a; rm -r gone d; mkdir d; echo new >d/g', { layer });
    const look = 'echo $(ls . d; cat link ~/c; stat -c %a a)';
    expect(await sh(await rig().open({ layer: upper }), look)).toBe('.: a d link d: g changed cached 700');
    expect(await sh(await rig().open({ layer }), look)).toBe('.: a d gone link d: f base cached 700');
    // Clearing away what made a layer must not look like damage to it.
    await rig().driver.reap(() => 'destroy');
    await rig().driver.collectLayers(2 ** 40);
    expect(await rig().driver.findLayer(upper.key)).toMatchObject(upper);
  });

  test('shows what was written over a layer, where it can', async () => {
    const layer = await rig().layer('touch old');
    const command = 'touch new; if [ -n "$RELAY_WRITTEN" ]; then ls "$RELAY_WRITTEN/repo"; else echo unknown; fi';
    const { copy_on_write } = await rig().driver.facts();
    expect(await sh(await rig().open({ layer }), command)).toBe(copy_on_write ? 'new' : 'unknown');
  });

  test('the first layer of a key wins, and freezing ends the sandbox', async () => {
    const first = await rig().layer('echo first >f');
    const layer = await rig().layer('echo second >f', {}, first.key);
    expect(await rig().driver.reap(() => 'destroy')).toEqual([]);
    expect(await sh(await rig().open({ layer }), 'cat f')).toBe('first');
  });

  test('opening an id again starts afresh, and destroying twice is harmless', async () => {
    await sh(await rig().open({ id: 'same' }), 'touch old');
    const second = await rig().open({ id: 'same' });
    expect(await sh(second, 'ls -A')).toBe('');
    await second.destroy();
    await second.destroy();
    expect(await rig().driver.adopt({ id: 'same', holder: 'next' })).toBeUndefined();
  });

  test('another process adopts a released workspace', async () => {
    const layer = await rig().layer('echo base >a');
    const first = await rig().open({ id: 'handed', layer });
    await sh(first, 'echo work >b; echo talk >~/c');
    await first.release();

    const next = await rig().reopen();
    const adopted = await next.adopt({ id: 'handed', holder: 'next', layer });
    expect(await sh(adopted, 'echo $(cat a b ~/c)')).toBe('base work talk');
    await adopted.release();
    expect(await next.reap(() => 'destroy')).toEqual([{ id: 'handed', holder: 'next' }]);
    await next.close();
  });

  test("reaping leaves, stops or destroys by label, and spares another home's sandboxes", async () => {
    const other = await freshRig();
    const start = async (from: Rig, id: string) => {
      const sleep = markedSleep();
      const sandbox = await from.open({ id, holder: `of-${id}` });
      const run = await begin(sandbox, `echo ${id} >work; echo ready; ${sleep.command}`);
      run.result.catch(() => undefined);
      await until(() => processesWith(sleep.marker).length > 0);
      return { ...run, alive: () => processesWith(sleep.marker).length > 0 };
    };
    const all = await Promise.all([
      ...['leave', 'stop', 'destroy'].map((id) => start(rig(), id)),
      start(other, 'destroy'),
    ]);

    const next = await rig().reopen();
    const reaped = await next.reap(({ id }) => id as 'leave' | 'stop' | 'destroy');
    expect(reaped.map(({ holder }) => holder).sort()).toEqual(['of-destroy', 'of-stop']);
    expect(all.map(({ alive }) => alive())).toEqual([true, false, false, true]);
    expect(await next.adopt({ id: 'destroy', holder: 'next' })).toBeUndefined();
    for (const id of ['stop', 'leave']) {
      const adopted = await next.adopt({ id, holder: 'next' });
      expect(await sh(adopted, 'cat work')).toBe(id);
      await adopted.destroy();
    }
    expect(all[0].alive()).toBe(false);
    for (const run of all) run.abort();
    await Promise.allSettled(all.map(({ result }) => result));
    await next.close();
  });

  test('a layer that has lost a file or its record is not found, and can be made again', async () => {
    const own = await freshRig();
    const key = newKey();
    await own.layer('mkdir d; echo kept >d/precious', {}, key);
    // A driver keeps a layer as files, or as one archive.
    const content = (await own.driver.facts()).driver === 'kubernetes' ? 'content.tar' : 'precious';
    for (const [name, command] of [
      [content, 'rm "$1"'],
      ['layer.json', `echo '{"version":1}' >"$1"`],
    ]) {
      expect(await own.driver.findLayer(key)).toBeDefined();
      damageInLayers(own.place.stateDir, name, command);
      expect(await own.driver.findLayer(key)).toBeUndefined();
      const layer = await own.layer('mkdir d; echo kept >d/precious', {}, key);
      expect(await sh(await own.open({ layer }), 'cat d/precious')).toBe('kept');
    }
  });

  test('collects the least recently used layers down to a size, but none that is in use', async () => {
    const own = await freshRig();
    const layers = [];
    for (let count = 0; count < 3; count++) layers.push(await own.layer(`head -c ${MB} /dev/urandom >data`));
    const kept = async () => {
      const found = [];
      for (const { key } of layers) found.push(Boolean(await own.driver.findLayer(key)));
      return found;
    };
    await (await own.open({ layer: layers[0] })).destroy();
    await own.driver.collectLayers(2.5 * MB);
    expect(await kept()).toEqual([true, false, true]);

    const user = await own.open({ layer: layers[0] });
    await own.driver.collectLayers(0);
    expect(await sh(user, 'wc -c <data')).toBe(String(MB));
    await user.destroy();
    await own.driver.collectLayers(0);
    expect(await kept()).toEqual([false, false, false]);
  });
}
