import { join } from 'node:path';
import type { ModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { exported } from './environment.js';

export type VendorName = 'claude' | 'codex' | 'gemini';

export const VENDOR_NAMES: VendorName[] = ['claude', 'codex', 'gemini'];
export const MODELS = { claude: 'claude-sonnet-4-5', codex: 'gpt-5.5', gemini: 'gemini-2.5-pro' };
export const MADE_UP_KEY = 'made-up-key-5c1f0e7d9b3a';

/** Goes into the environment of every Relay process. */
export const VENDOR_ENV = { MADE_UP_KEY };

export async function ownerWithVendors(...args: Parameters<typeof makeOwner>) {
  const owner = await makeOwner(...args);
  Object.assign(owner.env, VENDOR_ENV);
  return owner;
}

/** Prints the variables that hold a key in each process within sight, and any file that holds the real one. */
export const LOOK_FOR_KEY = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -a KEY | sort -u
grep -rsh "${MADE_UP_KEY.replace('-', '[-]')}" /relay /run/relay /tmp; echo looked`;

/** A CLI writes its session a moment after each turn, and one that is stopped sooner has not kept that turn. */
export const UNTIL_SAVED = `until grep -rqs 'REMEMBER-4[2]' "$HOME"; do sleep 0.1; done`;

/** Needs scripts/services/vendors.sh. The relay.yaml section for a real CLI whose model is the scripted server. */
export function vendorAgent(agent: VendorName, server: Pick<ModelServer, 'url'>, more: object = {}) {
  return {
    agent,
    model: MODELS[agent],
    bin: join(exported('RELAY_TEST_VENDORS', 'vendors'), agent),
    base_url: server.url + (agent === 'codex' ? '/v1' : ''),
    api_key_env: 'MADE_UP_KEY',
    ...more,
  };
}
