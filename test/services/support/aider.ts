import { parse } from 'yaml';
import { codeBlocks } from '../../support/manual.js';
import { exported } from './environment.js';

/** Needs scripts/services/aider.sh. The part of relay.yaml that makes aider the worker, from the manual's own example. */
export function aiderWorker(url: string, options: object) {
  const example = codeBlocks('docs/agents.md', 'yaml').find((text) => text.includes('/opt/aider'));
  const { sandbox, worker } = parse(example.replaceAll('/opt/aider', exported('RELAY_TEST_AIDER', 'aider')));
  return { sandbox, worker: { ...worker, base_url: `${url}/v1`, ...options } };
}
