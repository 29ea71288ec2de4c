import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { timed } from './figures.js';
import { WORKER } from './project.js';
import { defer, scratchDir } from './scratch.js';

export const RELAY = join(import.meta.dirname, '../../dist/cli/main.js');
const PATIENCE_MS = 5 * 60_000;
let serial = 0;

export function processesWith(marker) {
  const found = spawnSync('sh', ['-c', 'cat /proc/[0-9]*/cmdline'], { encoding: 'latin1' }).stdout;
  return found.split(marker).length - 1;
}

/** The workers here only add a file, which no test could prove. */
const NO_PROOF = { proof: 'none', control: 'none', mutation_time: 'none' };

const REVIEW = {
  verdict: 'pass',
  basis: 'read',
  checked: ['it'],
  criteria: [{ index: 0, met: true, evidence: 'seen' }],
};
export const PASSING_REVIEWER = { agent: 'command', run: `echo '${JSON.stringify(REVIEW)}' >"$RELAY_OUTPUT"` };

/** A home with the scripted worker, a trivial test and no reviewer, driven from outside as an owner drives it. */
export class Home {
  #daemon;

  constructor(repo, { policy, scope, ...config } = {}) {
    this.repo = repo;
    this.scratch = scratchDir(scope);
    this.dir = join(this.scratch, 'home');
    this.env = {
      PATH: process.env.PATH,
      HOME: this.scratch,
      RELAY_HOME: this.dir,
      DOCKER_HOST: process.env.DOCKER_HOST,
      KUBECONFIG: process.env.KUBECONFIG,
    };
    mkdirSync(join(this.scratch, 'drafts'));
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(this.scratch, 'key')]);
    this.relay('init', '--repo', repo, '--signer', join(this.scratch, 'key.pub'));
    const settings = {
      repo,
      policy: { ...NO_PROOF, test: 'sh test/run.sh', report: 'junit', tests: ['test/**'], ...policy },
      worker: { agent: 'command', run: WORKER },
      reviewer: 'none',
      ...config,
    };
    writeFileSync(join(this.dir, 'relay.yaml'), JSON.stringify(settings));
    defer(() => this.stop(), scope);
  }

  relay(...args) {
    return execFileSync(process.execPath, [RELAY, ...args], { env: this.env, stdio: 'pipe', maxBuffer: 2 ** 28 });
  }

  get pid() {
    return this.#daemon.pid;
  }

  /** Resolves once the daemon has started. */
  async start(nodeArgs = []) {
    const log = join(this.scratch, 'daemon.log');
    const env = { ...this.env, NODE_OPTIONS: process.env.RELAY_BENCH_NODE_OPTIONS };
    this.#daemon = spawn(process.execPath, [...nodeArgs, RELAY, 'daemon'], {
      env,
      stdio: ['ignore', 'ignore', openSync(log, 'w')],
    });
    await this.#until(() => readFileSync(log, 'utf8').includes('started'), 1);
    return this;
  }

  async stop(signal) {
    if (this.#daemon?.kill(signal)) await once(this.#daemon, 'exit');
  }

  /** Writes and signs specs outside the inbox, given a count or ids, and gives their ids. */
  draft(wanted) {
    const home = JSON.parse(readFileSync(join(this.dir, 'home.json'))).id;
    const times = { issued_at: new Date(), expires_at: new Date(Date.now() + 86_400_000) };
    const ids = Array.isArray(wanted) ? wanted : Array.from({ length: wanted }, () => `spec-${++serial}`);
    const cwd = join(this.scratch, 'drafts');
    for (const id of ids) {
      const text = `id: ${id}\ngoal: Add a file.\ndone: [It is there.]\nrisk: low\nscope: ["src/**"]\n`;
      const sha256 = hash('sha256', text);
      const approval = { version: 1, kind: 'approval', home, spec: id, sha256, risk: 'low', ...times };
      writeFileSync(join(cwd, `${id}.yaml`), text);
      writeFileSync(join(cwd, `${id}.yaml.approval`), `${JSON.stringify(approval)}\n`);
    }
    const approvals = ids.map((id) => `${id}.yaml.approval`);
    execFileSync('ssh-keygen', ['-q', '-Y', 'sign', '-n', 'relay-approval', '-f', '../key', ...approvals], { cwd });
    for (const name of approvals) appendFileSync(join(cwd, name), readFileSync(join(cwd, `${name}.sig`)));
    return ids;
  }

  resultOf(id) {
    const file = join(this.dir, 'evidence', id, '1/result.json');
    return existsSync(join(file, '../attestation.json')) ? JSON.parse(readFileSync(file)) : undefined;
  }

  async untilResult(id) {
    await this.#until(() => this.resultOf(id), 50);
    return this.resultOf(id);
  }

  hashOf(id) {
    return hash('sha256', readFileSync(join(this.dir, 'inbox', `${id}.yaml`)));
  }

  drop(id) {
    for (const name of [`${id}.yaml.approval`, `${id}.yaml`]) {
      renameSync(join(this.scratch, 'drafts', name), join(this.dir, 'inbox', name));
    }
  }

  /** Milliseconds from dropping `count` approved specs to the last result.json. Each must have passed. */
  async attempts(count = 1, onResult = () => {}) {
    const ids = this.draft(count);
    const resultFile = (id) => join(this.dir, 'evidence', id, '1/result.json');
    const ms = await timed(async () => {
      this.droppedAt = Date.now();
      for (const id of ids) this.drop(id);
      for (const [index, id] of ids.entries()) {
        await this.#until(() => existsSync(resultFile(id)), count > 1 ? 20 : 2);
        onResult(index + 1);
      }
    });
    await sleep(50);
    for (const id of ids) {
      this.result = JSON.parse(readFileSync(resultFile(id)));
      if (this.result.outcome !== 'passed') throw new Error(`${id}: ${this.result.outcome}: ${this.result.reason}`);
    }
    return ms;
  }

  /** The daemon's own resident memory, and the CPU time of itself and of the children that have ended. */
  usage() {
    const ticks = readFileSync(`/proc/${this.pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15).map(Number);
    const kb = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${this.pid}/status`, 'utf8'))[1]);
    return { mb: (kb * 1024) / 1e6, ownMs: (ticks[0] + ticks[1]) * 10, childrenMs: (ticks[2] + ticks[3]) * 10 };
  }

  async #until(isDone, everyMs) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!isDone()) {
      if (this.#daemon.exitCode !== null || Date.now() > deadline) {
        throw new Error(
          `The daemon gave no result:\n${readFileSync(join(this.scratch, 'daemon.log'), 'utf8').slice(-2000)}`,
        );
      }
      await sleep(everyMs);
    }
  }
}
