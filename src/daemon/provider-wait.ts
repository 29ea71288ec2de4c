import { providerOf } from '../agents/access.js';
import { withWorkerIfKnown } from '../attempt/settings.js';
import type { Config } from '../model/config.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { ProviderWait } from '../store/provider-waits.js';

/** Whether a spec, were it launched now, would only meet one of these waits, on a base that grows stale. */
export function wouldWait(config: Config, waits: ProviderWait[], { inbox, budget }: SpecRecord): boolean {
  if (waits.length === 0) return false;
  const next = withWorkerIfKnown(config, { names: inbox.worker, failures: budget.failures.length });
  if (!next) return false;
  const providers = [next.worker, next.reviewer].map((agent) => agent !== 'none' && providerOf(agent)?.baseUrl);
  return waits.some(({ provider }) => providers.includes(provider));
}
