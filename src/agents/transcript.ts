import { parseObject } from '../gateway/apis/api.js';
import { VENDORS } from './vendors/index.js';

/** A line of an agent's transcript as a person would read it. Nothing for an event that is only bookkeeping. */
export function readableLine(agent: string, line: string): string | undefined {
  const vendor = Object.entries(VENDORS).find(([name]) => name === agent)?.[1];
  const event = vendor && parseObject(line);
  return event ? vendor.describe(event) : line;
}
