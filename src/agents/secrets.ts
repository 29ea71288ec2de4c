import { readOwnerSettings } from '../gateway/settings/read.js';
import type { Config } from '../model/config.js';
import { keyVariableOf } from './access.js';
import { VENDORS } from './vendors/index.js';

/** Redacting anything shorter would garble ordinary text. */
const MIN_SECRET_LENGTH = 8;

/** Every credential that Relay handles on the host, for redaction from evidence. */
export async function knownSecrets(config: Config): Promise<string[]> {
  const agents = [config.worker, config.reviewer, config.planner, config.acceptor].flatMap((agent) =>
    agent === 'none' || agent.agent === 'command' ? [] : [agent],
  );
  const variables = [
    ...Object.values(VENDORS).map(({ keyVariable }) => keyVariable),
    ...agents.map(keyVariableOf),
    config.forge.kind === 'none' ? undefined : config.forge.tokenEnv,
    config.notify.webhookEnv,
  ];
  // A test database's password may be a word such as `postgres`, which the policy needs whole.
  const isInPolicy = (value: string): boolean => JSON.stringify(config.policy).includes(value);
  const secrets = [
    ...variables.map((name) => (name && process.env[name]?.trim()) ?? ''),
    ...agents.flatMap(({ agent, auth }) => (auth === 'staged-login' && VENDORS[agent].login.read()?.secrets) || []),
    ...Object.entries(config.sandbox.env).flatMap(([name, value]) =>
      looksSecret(name) && !isInPolicy(value) ? [value] : [],
    ),
    ...readOwnerSettings().secrets,
  ];
  return [...new Set(secrets)].filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

function looksSecret(name: string): boolean {
  return /TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|PASS|AUTH)($|_)/i.test(name);
}
