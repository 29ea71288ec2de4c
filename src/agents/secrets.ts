import { MIN_SECRET_LENGTH } from '../evidence/redactor.js';
import { readOwnerSettings } from '../gateway/settings/read.js';
import type { Config } from '../model/config.js';
import { keyVariableOf } from './access.js';
import { VENDORS } from './vendors/index.js';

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
  const secrets = [
    ...variables.map((name) => (name && process.env[name]?.trim()) ?? ''),
    ...agents.flatMap(({ agent, auth }) => (auth === 'staged-login' && VENDORS[agent].login.read()?.secrets) || []),
    ...Object.values(secretVariables(config.sandbox.env)),
    ...readOwnerSettings().secrets,
  ];
  return [...new Set(secrets)].filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** The part of `sandbox.env` that is masked. */
export function secretVariables(env: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => looksSecret(name) && value.length >= MIN_SECRET_LENGTH),
  );
}

function looksSecret(name: string): boolean {
  return /TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|PASS|AUTH)($|_)/i.test(name);
}
