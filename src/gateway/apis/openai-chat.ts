import { Denial } from '../http.js';
import {
  anyWithin,
  type Endpoint,
  FETCH_REFUSAL,
  isAddress,
  type Json,
  objectAt,
  objectsIn,
  type Reading,
  without,
} from './api.js';
import { billIn, failureOf } from './openai-reply.js';
import { withoutWebSearch } from './web-search.js';

/** The Chat Completions API. */
export const chatCompletions: Endpoint = {
  confine(request): Json {
    if (anyWithin(request.messages, namesAddress, ['tool_calls'])) throw new Denial(400, FETCH_REFUSAL);
    const tools = objectsIn(request.tools).filter(({ type }) => type === 'function' || type === 'custom');
    const rest = without(withoutWebSearch(request), 'tools', 'stream_options');
    return {
      ...(tools.length > 0 ? { ...rest, tools } : without(rest, 'tool_choice', 'parallel_tool_calls')),
      // A stream reports no usage unless it is asked to.
      ...(request.stream ? { stream_options: { ...objectAt(request.stream_options), include_usage: true } } : {}),
    };
  },

  read(event): Reading {
    const bill = billIn(event, 'prompt_tokens', 'completion_tokens');
    const choices = objectsIn(event.choices);
    const error = event.error ?? choices.find((choice) => choice.error)?.error;
    if (error) return { ...bill, failure: failureOf(error) };
    return { ...bill, last: choices.some(({ finish_reason }) => finish_reason) };
  },
};

/** Servers fetch images, audio, video and documents, each under a name of its own. */
function namesAddress(part: Json): boolean {
  return Object.entries(part).some(([name, value]) =>
    /(^|_)url$/.test(name)
      ? typeof value === 'string' && isAddress(value)
      : /^(file_)?data$/.test(name) && /^\s*(https?|file):/i.test(String(value)),
  );
}
