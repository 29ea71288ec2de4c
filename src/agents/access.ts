import type { VendorAgentConfig } from '../model/config.js';
import { VENDORS } from './vendors/index.js';
import type { Login } from './vendors/vendor.js';

export type Access = { key: string } | { login: Login } | { problem: string; fix: string };

export function keyVariableOf(agent: VendorAgentConfig): string {
  return agent.apiKeyEnv ?? VENDORS[agent.agent].keyVariable;
}

/** What lets this agent call its model, looked up afresh. */
export function accessOf(agent: VendorAgentConfig): Access {
  if (agent.auth === 'staged-login') {
    const { read, fix } = VENDORS[agent.agent].login;
    const login = read();
    if (!login) return { problem: `The owner has no ${agent.agent} login to stage.`, fix };
    const expired = login.expires && login.expires.getTime() < Date.now();
    return expired ? { problem: `The owner's ${agent.agent} login has expired.`, fix } : { login };
  }
  const variable = keyVariableOf(agent);
  const key = process.env[variable]?.trim();
  const fix = `Set ${variable} to an API key where the daemon starts, or name another variable in api_key_env.`;
  if (!key) return { problem: `${variable} is not set, so ${agent.agent} has no key.`, fix };
  return /^[\x21-\x7e]+$/.test(key) ? { key } : { problem: `${variable} holds characters that no key has.`, fix };
}
