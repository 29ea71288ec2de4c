import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { shellQuote } from '../../src/model/text.js';
import { layOutHome } from './home-template.js';
import { FIX_ADD, makeRepo, type TestRepo } from './repo.js';
import { tempDir } from './temp.js';

export const RELAY_BIN = join(import.meta.dirname, '../../dist/cli/main.js');

/** For tests of anything but proof, which takes several more runs of each candidate. */
export const NO_PROOF = { proof: 'none', control: 'none', mutation_time: 'none' };

export const NODE_POLICY = {
  ...NO_PROOF,
  test: 'node --test --test-reporter=junit --test-reporter-destination="$RELAY_REPORT"',
  report: 'junit',
  tests: ['test/**'],
};

export const ADD_SPEC = {
  id: 'fix-add',
  goal: 'add() adds.',
  done: ['add(2, 2) is 4'],
  risk: 'low',
  scope: ['src/**', 'test/**'],
};

export function makeKey(dir = tempDir()): string {
  const key = join(dir, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'owner@example.com', '-f', key]);
  return key;
}

export function commandAgent(run: string) {
  return { agent: 'command', run };
}

/** Drives the built CLI as an owner does, with an empty HOME and none of this process's variables but PATH. */
export class Owner {
  readonly dir = tempDir();
  readonly home = join(this.dir, 'home');
  readonly key = makeKey(this.dir);
  env: Record<string, string | undefined> = { PATH: process.env.PATH, HOME: this.dir, RELAY_HOME: this.home };

  constructor(readonly repo: TestRepo) {}

  /** Never rejects; the promise is also the running process. */
  try(...args: string[]) {
    const options = { cwd: this.repo.dir, env: this.env, extendEnv: false, reject: false, stdin: 'ignore' } as const;
    // A drain takes as long as it takes, so SIGTERM is not followed by SIGKILL.
    return execa(process.execPath, [RELAY_BIN, ...args], { ...options, forceKillAfterDelay: false });
  }

  /** Runs a command on a pseudo-terminal. `more` goes to execa. */
  onTerminal(args: string[], more = {}) {
    const command = [process.execPath, RELAY_BIN, ...args].map(shellQuote).join(' ');
    return execa('script', ['-qec', command, '/dev/null'], {
      cwd: this.repo.dir,
      env: this.env,
      extendEnv: false,
      ...more,
    });
  }

  /** Runs a command that dies by SIGKILL at a journal entry: see kill-at.js. */
  killedAt(point: string, ...args: string[]) {
    const options = { cwd: this.repo.dir, env: { ...this.env, KILL_AT: point }, extendEnv: false, reject: false };
    return execa(process.execPath, ['--import', join(import.meta.dirname, 'kill-at.js'), RELAY_BIN, ...args], options);
  }

  /** Standard output of a command that must succeed. */
  async relay(...args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.try(...args);
    if (exitCode !== 0) throw new Error(`relay ${args.join(' ')} exited ${exitCode}:\n${stdout}\n${stderr}`);
    return stdout;
  }

  /** Writes relay.yaml. By default an honest worker mends ADD_PROJECT, unreviewed. */
  configure(config: object = {}): void {
    const defaults = { repo: this.repo.dir, policy: NODE_POLICY, worker: commandAgent(FIX_ADD), reviewer: 'none' };
    this.saveSettings(stringify({ ...defaults, ...config }));
  }

  /** Replaces relay.yaml in one step, so that no daemon sees half of it, however slow the disk. */
  saveSettings(text: string): void {
    const path = join(this.home, 'relay.yaml');
    writeFileSync(`${path}.new`, text, { mode: 0o600 });
    renameSync(`${path}.new`, path);
  }

  /** Puts a spec in the inbox, unsigned, and gives its path. */
  drop(fields: object = {}): string {
    const spec = { ...ADD_SPEC, ...fields };
    const file = join(this.home, 'inbox', `${spec.id}.yaml`);
    writeFileSync(file, stringify(spec));
    return file;
  }

  async approve(fields: object = {}): Promise<string> {
    const file = this.drop(fields);
    await this.relay('approve', file, '--key', this.key);
    return file;
  }

  async runUntilIdle(): Promise<void> {
    await this.relay('daemon', '--until-idle');
  }

  async status(id = ADD_SPEC.id) {
    return JSON.parse(await this.relay('status', '--json')).specs.find((spec) => spec.id === id);
  }

  async needs() {
    return JSON.parse(await this.relay('status', '--json')).needs;
  }

  /** Runs a line as the owner would paste it into a shell, with `relay` on the PATH and their key in ~/.ssh. */
  paste(line: string) {
    for (const end of ['', '.pub']) cpSync(this.key + end, join(this.dir, `.ssh/id_ed25519${end}`));
    const relay = `relay() { ${[process.execPath, RELAY_BIN].map(shellQuote).join(' ')} "$@"; }`;
    return execa('sh', ['-c', `${relay}; ${line}`], {
      cwd: this.repo.dir,
      env: this.env,
      extendEnv: false,
      stdin: 'ignore',
    });
  }

  /** The notices that `notifyConfig` has received. */
  notices() {
    const file = join(this.dir, 'notices');
    return existsSync(file)
      ? readFileSync(file, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  }

  get notifyConfig() {
    return { notify: { command: `cat >>${join(this.dir, 'notices')}` } };
  }

  /** A file under evidence/, such as `fix-add/1/launch.json`. */
  evidence(path: string): string {
    return readFileSync(join(this.home, 'evidence', path), 'utf8');
  }

  result(attempt = `${ADD_SPEC.id}/1`) {
    return JSON.parse(this.evidence(`${attempt}/result.json`));
  }
}

export async function makeOwner(config: object = {}, repo: TestRepo = makeRepo()): Promise<Owner> {
  const owner = new Owner(repo);
  await layOutHome(owner.home, repo.dir, `${owner.key}.pub`);
  owner.configure(config);
  return owner;
}
