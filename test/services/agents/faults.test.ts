import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type Call, type Move, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { tempDir } from '../../support/temp.js';
import { inStore, journalOf, startDaemon, until } from '../../support/watch.js';
import { MADE_UP_KEY, MODELS, UNTIL_SAVED, VENDOR_ENV, VENDOR_NAMES, vendorAgent } from '../support/vendors.js';

/** Only the sandbox's own processes are within sight. */
const killCli = (name: string) =>
  `for p in /proc/[0-9]*; do grep -qas '/opt/relay/bi[n]/${name}' $p/cmdline && kill -KILL \${p#/proc/}; done; sleep 600`;
const suspensionsOf = (owner) => journalOf(owner).filter(({ type }) => type === 'suspended');
const ended = (owner) => inStore(owner, (store) => !['queued', 'running'].includes(store.spec('fix-add').state));

describe.each(VENDOR_NAMES)('%s', (name) => {
  test("the owner's feedback interrupts it, and reaches it in the same conversation", async () => {
    const heard: string[] = [];
    const server = await startModelServer(({ results, raw: seen }) => {
      if (!seen.includes('USE-PLUS'))
        return { run: ['echo REMEMBER-$((6*7))', UNTIL_SAVED][results.length] ?? 'sleep 600' };
      heard.push(seen);
      return results.join().includes('FIXED') ? {} : { run: `${FIX_ADD}; echo FIXED` };
    });
    // Codex resumes by a subcommand, which the owner's arguments must not upset.
    const args = name === 'codex' ? ['-c', 'developer_instructions="OWN-ARG"', '--add-dir', '/tmp'] : undefined;
    const owner = await makeOwner({ worker: vendorAgent(name, server, { args }), limits: { attempts: 1 } });
    Object.assign(owner.env, VENDOR_ENV);
    await owner.approve();
    startDaemon(owner);
    await until(() => owner.try('logs', 'fix-add').then(({ stdout }) => stdout.includes('sleep 600')));
    await owner.relay('revise', 'fix-add', 'USE-PLUS', '--key', owner.key);
    await until(() => ended(owner));
    expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
    expect(heard[0]).toContain('REMEMBER-42');
  });

  test('one conversation outlasts a kill, a 401, a 429, 500s and a cut stream, and burns no attempt', async () => {
    const told = join(tempDir(), 'told');
    let cut = false;
    const failWith = (status: number, more: Move = {}) => ({ status, say: `Refused ${MADE_UP_KEY}.`, ...more });
    // What the model does in each of the CLI's runs.
    const runs: ((call: Call) => Move)[] = [
      ({ results }) => ({
        run:
          results.length === 0 ? 'echo early >src/early; echo REMEMBER-$((6*7))' : `${UNTIL_SAVED}; ${killCli(name)}`,
      }),
      () => failWith(401),
      // Relay stops a CLI at once for a wait of over ten seconds, which is shorter than Gemini's own retries.
      () => failWith(429, { headers: { 'retry-after': name === 'gemini' ? '11' : '1' } }),
      () => failWith(500),
      ({ results }) => {
        const first = !cut;
        cut = true;
        return results.join().includes('FIXED') ? {} : { run: `${FIX_ADD}; echo FIXED`, cut: first };
      },
    ];
    const server = await startModelServer((call) => runs[Math.min(suspensionsOf(owner).length, 4)](call));
    const owner = await makeOwner({
      worker: vendorAgent(name, server),
      limits: { attempts: 1 },
      notify: { command: `echo "$RELAY_EVENT $RELAY_MESSAGE" >>${told}` },
    });
    Object.assign(owner.env, VENDOR_ENV);
    await owner.approve();
    startDaemon(owner);

    const notices = await until(() => readFileSync(told, { encoding: 'utf8', flag: 'a+' }));
    expect(notices).toMatch(/^paused .*401.*Check the key in MADE_UP_KEY/);
    expect(notices).not.toContain(MADE_UP_KEY);
    const calls = server.calls.length;
    expect(await owner.relay('status')).toContain('401');
    expect(server.calls).toHaveLength(calls);
    await owner.relay('resume');
    await until(() => ended(owner));

    const status = await owner.status();
    expect(status, status.reason).toMatchObject({ state: 'passed', attempts: 1 });
    const suspensions = suspensionsOf(owner);
    // The other two repeat a call that was cut short by themselves.
    const forTheCut = name === 'gemini' ? ['outage'] : [];
    expect(suspensions.map(({ data }) => data.cause)).toEqual([
      'interrupted',
      'bad_key',
      'rate_limit',
      'outage',
      ...forTheCut,
    ]);
    const [, , limited] = suspensions;
    const resumed = journalOf(owner).find(({ seq, type }) => seq > limited.seq && type === 'step_started');
    expect(Date.parse(resumed.at)).toBeGreaterThanOrEqual(Date.parse(limited.data.until));
    expect(server.calls.findLast(({ chore }) => !chore).results.join()).toMatch(/REMEMBER-42.*FIXED/s);
    expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js\nsrc/early');
    expect(owner.evidence('fix-add/1/round-1/transcript.log')).not.toContain(MADE_UP_KEY);
    await owner.relay('verify');
  });

  test('a model that loops is stopped by limits.usd', async () => {
    const server = await startModelServer(({ results }) => ({ run: `echo turn ${results.length}` }));
    const owner = await makeOwner({
      worker: vendorAgent(name, server),
      prices: { [MODELS[name]]: { input: 100, output: 1000 } },
      limits: { usd: 0.7 },
    });
    Object.assign(owner.env, VENDOR_ENV);
    await owner.approve();
    await owner.runUntilIdle();
    expect(server.calls).toHaveLength(4);
    expect(owner.result()).toMatchObject({ outcome: 'over_budget', cost: { worker: { usd: expect.closeTo(0.8) } } });
    expect(await owner.status()).toMatchObject({ attempts: 1, reason: expect.stringContaining('limits.usd') });
  });
});
