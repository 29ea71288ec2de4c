import { once } from 'node:events';
import { createReadStream, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { readableLine } from '../../agents/transcript.js';
import { findHome } from '../../config/home.js';
import { attemptDir } from '../../evidence/folder.js';
import { logsIn, speakerOf, unlessDiscarded } from '../../evidence/logs.js';
import { InputError } from '../../model/errors.js';
import type { Launch, Round } from '../../model/formats.js';
import { openStore } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { print, printJsonText, styled } from '../output.js';
import { catchUp, knownSpec } from './current.js';

const POLL_MS = 200;

export async function logs(name: string, options: CommonOptions & { follow?: boolean }): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  await catchUp(home, store);
  const [id = '', given] = name.split('/');
  while (options.follow && knownSpec(store, id).attempts === 0 && knownSpec(store, id).state === 'queued')
    await sleep(POLL_MS);
  const { attempts } = knownSpec(store, id);
  const attempt = Number(given ?? attempts);
  if (!Number.isInteger(attempt) || attempt < 1 || attempt > attempts) {
    throw new InputError(`${id} has no attempt ${given ?? 'yet'}.`, {
      fix: `\`relay show ${id}\` tells where it stands.`,
    });
  }

  const tail = new LogTail(attemptDir(home, id, attempt), options.json === true);
  for (let open = true; open; ) {
    open = options.follow === true && knownSpec(store, id).open?.attempt === attempt;
    const { rounds } = store.progress(id, attempt);
    await tail.printNew(!open);
    await tail.printFailures(rounds);
    if (open) await sleep(POLL_MS);
  }
}

/** Prints what each log of an attempt has gained, in the order that the logs began. */
class LogTail {
  readonly #printed = new Map<string, number>();
  readonly #explained = new Set<number>();
  readonly #launch: Launch;
  #heading = '';

  constructor(
    private readonly dir: string,
    private readonly json: boolean,
  ) {
    this.#launch = JSON.parse(readFileSync(join(dir, 'launch.json'), 'utf8'));
  }

  async printNew(final: boolean): Promise<void> {
    for (const { file, size } of logsIn(this.dir)) await this.#printFrom(file, size, final).catch(unlessDiscarded);
  }

  /** What the reports say of each failure, once its round is graded. */
  async printFailures(rounds: Round[]): Promise<void> {
    for (const { round, grade } of rounds) {
      if (!grade || grade.outcome === 'passed' || this.#explained.has(round)) continue;
      this.#explained.add(round);
      const [{ describeFailure, failuresIn }, { parseLaunchedSpec }] = await Promise.all([
        import('../../audit/failures.js'),
        import('../../config/spec.js'),
      ]);
      const read = (path: string): Promise<Buffer> => readFile(join(this.dir, path));
      const spec = parseLaunchedSpec(await read('spec'), this.#launch);
      for (const run of grade.runs.filter(({ purpose }) => !purpose)) {
        for (const failure of await failuresIn(run, spec, read))
          for (const line of describeFailure(failure).split('\n')) await this.#printLine(failure.file, line);
      }
    }
  }

  async #printFrom(file: string, size: number, final: boolean): Promise<void> {
    const start = this.#printed.get(file) ?? 0;
    if (size <= start) return;
    let ending: Buffer = Buffer.alloc(0);
    const input = createReadStream(join(this.dir, file), { start, end: size - 1 }).on('data', (chunk) => {
      ending = chunk as Buffer;
    });
    let held: string | undefined;
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      if (held !== undefined) await this.#printLine(file, held);
      held = line;
    }
    // A line that is still being written waits for its end.
    const unfinished = !final && !/[\r\n]$/.test(ending.subarray(-1).toString());
    if (held !== undefined && !unfinished) await this.#printLine(file, held);
    this.#printed.set(file, unfinished ? Math.max(start, size - Buffer.byteLength(held ?? '')) : size);
  }

  async #printLine(file: string, line: string): Promise<void> {
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    if (this.json) return printJsonText(JSON.stringify({ file, line }));
    const agent = speakerOf(file, this.#launch);
    const text = agent ? readableLine(agent, line) : line;
    if (text === undefined) return;
    if (this.#heading !== file) print(styled('bold', `== ${file}`));
    this.#heading = file;
    print(text);
  }
}
