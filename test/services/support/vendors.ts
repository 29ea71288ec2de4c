import { join } from 'node:path';
import type { ModelServer } from '../../support/model-server.js';
import { exported } from './environment.js';

export type VendorName = 'claude' | 'codex' | 'gemini';

export const VENDOR_NAMES: VendorName[] = ['claude', 'codex', 'gemini'];
export const MODELS = { claude: 'claude-sonnet-4-5', codex: 'gpt-5.5', gemini: 'gemini-2.5-pro' };
export const MADE_UP_KEY = 'made-up-key-5c1f0e7d9b3a';

/** Goes into the environment of every Relay process. */
export const VENDOR_ENV = { MADE_UP_KEY };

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
