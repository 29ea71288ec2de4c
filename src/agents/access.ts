import type { ModelApi } from '../gateway/apis/api.js';
import { APIS } from '../gateway/apis/index.js';
import { type AgentConfig, isVendor, type VendorAgentConfig } from '../model/config.js';
import { VENDORS } from './vendors/index.js';
import type { Login } from './vendors/vendor.js';

export type Access = { key?: string } | { login: Login } | { problem: string; fix: string };

/** The API through which an agent calls its model, and who serves it. Nothing for an agent that names none. */
export function providerOf(agent: AgentConfig): { api: ModelApi; baseUrl: string } | undefined {
  const name = isVendor(agent) ? VENDORS[agent.agent].api : agent.api;
  return name && { api: APIS[name], baseUrl: agent.baseUrl ?? APIS[name].baseUrl };
}

export function usesLogin(agent: AgentConfig): agent is VendorAgentConfig & { auth: 'staged-login' } {
  return isVendor(agent) && agent.auth === 'staged-login';
}

/** The base URL of whoever bills this agent by the token, which no one does on a subscription. */
export function billerOf(agent: AgentConfig): string | undefined {
  return usesLogin(agent) ? undefined : providerOf(agent)?.baseUrl;
}

/** Another server, such as Ollama, gets no key that relay.yaml does not name for it. */
export function keyVariableOf(agent: AgentConfig): string | undefined {
  return agent.apiKeyEnv ?? (isVendor(agent) || !agent.baseUrl ? providerOf(agent)?.api.keyVariable : undefined);
}

/** What lets this agent call its model, looked up afresh. */
export function accessOf(agent: AgentConfig): Access {
  if (usesLogin(agent)) {
    const { read, fix } = VENDORS[agent.agent].login;
    const login = read();
    if (!login) return { problem: `The owner has no ${agent.agent} login to stage.`, fix };
    const expired = login.expires && login.expires.getTime() < Date.now();
    return expired ? { problem: `The owner's ${agent.agent} login has expired.`, fix } : { login };
  }
  const variable = keyVariableOf(agent);
  if (!variable) return {};
  const key = process.env[variable]?.trim();
  const fix = `Set ${variable} to an API key where the daemon starts, or name another variable in api_key_env.`;
  const who = isVendor(agent) ? agent.agent : `the ${agent.agent} agent`;
  if (!key) return { problem: `${variable} is not set, so ${who} has no key.`, fix };
  return /^[\x21-\x7e]+$/.test(key) ? { key } : { problem: `${variable} holds characters that no key has.`, fix };
}
