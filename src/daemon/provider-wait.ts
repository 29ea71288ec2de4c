import { providerOf } from '../agents/access.js';
import { namesKnownWorkers, withWorker } from '../attempt/settings.js';
import type { Config } from '../model/config.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { ProviderWait } from '../store/provider-waits.js';

/** Whether a spec, were it launched now, would only meet one of these waits, on a base that grows stale. */
export function wouldWait(config: Config, waits: ProviderWait[], { inbox, budget }: SpecRecord): boolean {
  const choice = { names: inbox.worker, failures: budget.failures.length };
  if (waits.length === 0 || !namesKnownWorkers(config, choice)) return false;
  const { worker, reviewer } = withWorker(config, choice);
  const providers = [worker, reviewer].map((agent) => agent !== 'none' && providerOf(agent)?.baseUrl);
  return waits.some(({ provider }) => providers.includes(provider));
}
