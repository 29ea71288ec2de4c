import type { SandboxLabel } from '../sandbox.js';

export const LABEL = { home: 'relay.home', id: 'relay.sandbox', holder: 'relay.holder' } as const;

export function labelsFor(homeId: string, sandbox?: SandboxLabel): Record<string, string> {
  return { [LABEL.home]: homeId, ...(sandbox && { [LABEL.id]: sandbox.id, [LABEL.holder]: sandbox.holder }) };
}
