import { createHash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { TailSink } from '../../../src/host/streams.js';
import { schemaErrors } from '../../../src/model/validate.js';
import { INSIDE } from '../../../src/sandbox/sandbox.js';
import { tempDir } from '../../support/temp.js';
import { processesWith, until } from '../../support/watch.js';
import { begin, capture, MB, markedSleep, type Rig, sh } from '../rig.js';

const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

export function runs(rig: () => Rig): void {
  test('runs a command, and gives its streams and status', async () => {
    const sandbox = await rig().open();
    const result = await capture(sandbox, 'echo $((6 * 7)); echo oops >/dev/stderr; exit 3');
    expect(result).toEqual({ exitCode: 3, stdout: '42\n', stderr: 'oops\n' });
    expect(await sandbox.run({ command: 'echo unheard; cat; kill -TERM $$' })).toEqual({ exitCode: 143 });
    const both = new TailSink(100);
    await sandbox.run({ command: 'echo one; echo two >&2', stdout: both, stderr: both });
    expect(both.text().split('\n').sort()).toEqual(['', 'one', 'two']);
    expect(both.writableEnded).toBe(false);
  });

  test('has the same folders, a user and its variables', async () => {
    const sandbox = await rig().open();
    const command = `pwd; echo "$HOME"; echo "\${PATH%%:*}"; echo "$FROM_CONFIG"; printf '%s\\n' "$GIVEN"
      find . "$HOME" ${INSIDE.output} -mindepth 1; id -un >/dev/null; touch a "$HOME/b" /tmp/c /dev/shm/d`;
    const GIVEN = `a=b '"$(id)\n é`;
    expect(await sh(sandbox, command, { env: { GIVEN } })).toBe(
      [INSIDE.repo, INSIDE.home, INSIDE.programs, 'configured', GIVEN].join('\n'),
    );
    const later = await sh(sandbox, 'pwd; ls . ../repo; echo "[$GIVEN]"', { cwd: INSIDE.home });
    expect(later.split(/\s+/)).toEqual([INSIDE.home, '.:', 'b', '../repo:', 'a', '[]']);
  });

  test('carries input and output whole, to a slow reader too', async () => {
    const sandbox = await rig().open();
    const bytes = randomBytes(3 * MB);
    const chunks: Buffer[] = [];
    let mostWaiting = 0;
    const stdout = new Writable({
      write(chunk, _encoding, done) {
        chunks.push(chunk);
        mostWaiting = Math.max(mostWaiting, this.writableLength);
        setTimeout(done, 2);
      },
    });
    expect(await sandbox.run({ command: 'cat', stdin: Readable.from([bytes]), stdout })).toEqual({ exitCode: 0 });
    await new Promise((resolve) => stdout.end(resolve));
    expect(sha256(Buffer.concat(chunks))).toBe(sha256(bytes));
    expect(mostWaiting).toBeLessThan(2 * MB);
    expect(await sh(sandbox, 'echo unread', { stdin: bytes })).toBe('unread');
  });

  test('provides inputs, for one run', async () => {
    const sandbox = await rig().open();
    const inputs = { a: 'text ', 'deep/b': Buffer.from('bytes '), c: Readable.from(['str', 'eam']) };
    expect(await sh(sandbox, 'cat a deep/b c', { inputs, cwd: INSIDE.input })).toBe('text bytes stream');
    expect(await sh(sandbox, `test ! -e ${INSIDE.input}/a; echo gone`)).toBe('gone');
  });

  test('hands over regular output files, and follows no link', async () => {
    const sandbox = await rig().open();
    const decoy = join(tempDir(), 'decoy');
    writeFileSync(decoy, 'host');
    const received = {};
    const receive = async (name, content) => {
      received[name] = await text(content);
    };
    const command = `umask 077; mkdir sub; printf 1 >a; printf 2 >'sub/b é'; : >empty
      ln -s ${decoy} link; ln -s ${join(decoy, '..')} folder; mkfifo pipe`;
    await sh(sandbox, command, { cwd: INSIDE.output, outputs: { maxBytes: 100, receive } });
    expect(received).toEqual({ a: '1', 'sub/b é': '2', empty: '' });
    expect(await sh(sandbox, `ls -A ${INSIDE.output}`)).toBe('');

    const tooMuch = `head -c 60 /dev/zero | tee ${INSIDE.output}/x >${INSIDE.output}/y`;
    expect(await sandbox.run({ command: tooMuch, outputs: { maxBytes: 100, receive } })).toMatchObject({
      stopped: 'outputs',
    });
  });

  test('connects the gateway port to its gateway, for that run alone', async () => {
    const sandbox = await rig().open();
    const client = `node -e '
      const ask = (word) => new Promise((resolve) => {
        let heard = "";
        require("net").connect(${INSIDE.gatewayPort}, "127.0.0.1").on("data", (data) => (heard += data))
          .on("error", () => {}).on("close", () => resolve(heard || "nothing")).write(word);
      });
      Promise.all(["a", "b", "c"].map(ask)).then((all) => console.log(all.join()))'`;
    const gateway = (connection) => connection.once('data', (word) => connection.end(String(word).toUpperCase()));
    expect(await sh(sandbox, client, { gateway })).toBe('A,B,C');
    expect(await sh(sandbox, client)).toBe('nothing,nothing,nothing');
  });

  test('a burst of connections to the gateway waits its turn, and none is dropped', async () => {
    const client = `node -e '
      const ask = () => require("stream/consumers").text(require("net").connect(${INSIDE.gatewayPort}, "127.0.0.1"));
      Promise.all(Array.from({ length: 400 }, ask)).then((all) => console.log(all.join("").length))'`;
    let [open, most] = [0, 0];
    const gateway = async (connection) => {
      open += 1;
      most = Math.max(most, open);
      await until(() => most >= 240);
      open -= 1;
      connection.resume().end('x');
    };
    expect([await sh(await rig().open(), client, { gateway }), most]).toEqual(['400', 240]);
  });

  test('provides programs by name', async () => {
    const bin = join(tempDir(), 'some agent');
    writeFileSync(bin, '#!/bin/sh\necho "agent got $1"\n', { mode: 0o755 });
    expect(await sh(await rig().open({ programs: { agent: bin } }), 'agent this')).toBe('agent got this');
  });

  test('an abort ends a command that ignores signals, and keeps its work', async () => {
    const sandbox = await rig().open();
    const sleep = markedSleep();
    const run = await begin(sandbox, `trap '' TERM INT HUP; echo kept >work; echo ready; ${sleep.command}`);
    await until(() => processesWith(sleep.marker).length > 0);
    run.abort();
    expect(await run.result).toMatchObject({ stopped: 'aborted' });
    expect(processesWith(sleep.marker)).toEqual([]);
    expect(await sandbox.run({ command: 'rm work', signal: AbortSignal.abort() })).toMatchObject({
      stopped: 'aborted',
    });
    expect(await sh(sandbox, 'cat work')).toBe('kept');
  });

  test('counts the CPU time of a run', async () => {
    const sandbox = await rig().open();
    const run = await begin(sandbox, 'echo ready; while :; do :; done');
    const first = await sandbox.cpuMs();
    expect(first).toBeGreaterThanOrEqual(0);
    await until(async () => (await sandbox.cpuMs()) > first);
    run.abort();
    await run.result;
  });

  test('describes itself', async () => {
    const facts = await rig().driver.facts();
    expect(schemaErrors('sandbox-facts', facts)).toEqual([]);
    expect(facts.env).toEqual(['FROM_CONFIG']);
    expect(JSON.stringify(facts)).not.toContain('configured');
    expect(facts.limits.map(({ name }) => name).sort()).toEqual(['cpus', 'disk', 'memory', 'pids']);
    const findings = await rig().driver.diagnose();
    expect(findings.map(({ level }) => level)).toContain('ok');
    expect(findings.filter(({ level }) => level === 'problem')).toEqual([]);
  });
}
