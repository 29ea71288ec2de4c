import { allAgents } from '../config/agents.js';
import { MIN_SECRET_LENGTH } from '../evidence/redactor.js';
import { APIS } from '../gateway/apis/index.js';
import { readOwnerSettings } from '../gateway/settings/read.js';
import type { AgentConfig, Config } from '../model/config.js';
import { keyVariableOf, usesLogin } from './access.js';
import { VENDORS } from './vendors/index.js';

/** Every credential that Relay handles on the host, for redaction from evidence. */
export async function knownSecrets(config: Config): Promise<string[]> {
  const variables = [
    ...Object.values(APIS).map(({ keyVariable }) => keyVariable),
    config.forge.kind === 'none' ? undefined : config.forge.tokenEnv,
    config.notify.webhookEnv,
  ];
  const secrets = [
    ...variables.map(readVariable),
    ...[...new Set(allAgents(config))].flatMap(secretsOf),
    ...Object.values(secretVariables(config.sandbox.env)),
    ...readOwnerSettings().secrets,
  ];
  return [...new Set(secrets)].filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** An agent's key, and its login where that is staged. */
export function secretsOf(agent: AgentConfig): string[] {
  const login = usesLogin(agent) ? VENDORS[agent.agent].login.read() : undefined;
  return [readVariable(keyVariableOf(agent)), ...(login?.secrets ?? [])];
}

function readVariable(name: string | undefined): string {
  return (name && process.env[name]?.trim()) ?? '';
}

/** The part of `sandbox.env` that is masked. */
export function secretVariables(env: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => looksSecret(name) && value.length >= MIN_SECRET_LENGTH),
  );
}

export function looksSecret(name: string): boolean {
  return /TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|PASS|AUTH)($|_)/i.test(name);
}
