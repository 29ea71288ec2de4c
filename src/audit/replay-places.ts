import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { secretVariables } from '../agents/secrets.js';
import type { Home } from '../config/home.js';
import { loadConfig } from '../config/load.js';
import { unmaskPolicy } from '../evidence/masked-policy.js';
import { openRepository } from '../git/repository.js';
import { ownIdentity } from '../host/process-identity.js';
import type { SandboxConfig } from '../model/config.js';
import { EnvironmentError } from '../model/errors.js';
import { shellQuote } from '../model/text.js';
import { openDriver } from '../sandbox/drivers.js';
import { openHomeDriver } from '../sandbox/home-driver.js';
import { openVerified, unverified } from './open-verified.js';
import { type Replay, type ReplayOptions, replayAttempt } from './replay.js';
import { withScratch } from './scratch.js';
import { type ExportCheck, withExport } from './verify-export.js';

/** Under the recorded policy, in the sandbox that relay.yaml gives today. */
export async function replayInHome(home: Home, spec: string, number: number, options: ReplayOptions): Promise<Replay> {
  const attempt = await openVerified(home, spec, number);
  const config = await loadConfig(home);
  const repository = await openRepository({ mirror: home.mirror });
  const driver = await openHomeDriver(home, config);
  try {
    const { env } = config.sandbox;
    const policy = unmaskPolicy(attempt.policy, env, (name) => `Put ${name} in \`sandbox.env\` in relay.yaml.`);
    const secrets = Object.values(secretVariables(env));
    const bench = { driver, repository, policy, secrets, holder: ownIdentity(), cacheDir: home.cache };
    return await replayAttempt(attempt, bench, options);
  } finally {
    await driver.close();
  }
}

/** What the auditor lets an export have. Nothing in the file adds to it. */
export interface Allowance {
  sandbox: SandboxConfig;
  hosts: string[];
}

export function replayExport(
  file: string,
  check: ExportCheck,
  allowed: Allowance,
  options: ReplayOptions,
): Promise<Replay> {
  return withExport(file, check, ({ verification, contents }) => {
    if (!contents) throw unverified(file, verification.problems);
    const { attempt, repository } = contents;
    const withheld = attempt.policy.allow_hosts.filter((host) => !allowed.hosts.includes(host));
    const { env } = allowed.sandbox;
    const permitted = { ...attempt.policy, allow_hosts: allowed.hosts };
    const policy = unmaskPolicy(permitted, env, (name) => `Add: --env ${name}=VALUE`);
    const secrets = Object.values(secretVariables(env));
    return withScratch(async (scratch) => {
      const stateDir = join(scratch, 'sandboxes');
      mkdirSync(stateDir);
      const homeId = `replay-${ownIdentity()}`;
      const driver = await openDriver(allowed.sandbox, {
        homeId,
        stateDir,
        secluded: [scratch, dirname(repository.mirror)],
      });
      try {
        const bench = { driver, repository, policy, secrets, holder: ownIdentity(), cacheDir: join(scratch, 'cache') };
        const replay = await replayAttempt(attempt, bench, options);
        if (withheld.length > 0) {
          const [recorded, now] = [attempt.policy.allow_hosts.join(', '), allowed.hosts.join(', ') || 'none'];
          replay.environment.push({ what: 'allow_hosts', recorded, now, lacking: withheld });
        }
        return replay;
      } catch (error) {
        if (!(error instanceof EnvironmentError) || withheld.length === 0) throw error;
        const flags = withheld.map((host) => `--allow-host ${shellQuote(host)}`).join(' ');
        throw new EnvironmentError(error.message, {
          fix: `Its setup was allowed hosts that you have not. If you trust them, add: ${flags}`,
        });
      } finally {
        // A sandbox's files belong to another UID, so only its driver can remove them.
        await driver
          .reap(() => 'destroy')
          .then(() => driver.collectLayers(0))
          .catch(() => undefined);
        await driver.close();
      }
    });
  });
}
