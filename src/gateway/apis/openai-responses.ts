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

/** Tools that the caller runs. Every other type, known or not, is taken to be the provider's. */
const LOCAL_TOOLS = ['function', 'custom', 'local_shell', 'apply_patch', 'namespace'];
const LAST_EVENTS = ['response.completed', 'response.incomplete'];

/** The Responses API. */
export const responses: Endpoint = {
  confine(request): Json {
    if (anyWithin(request.input, (part) => [part.image_url, part.file_url].some(isAddress), ['tools'])) {
      throw new Denial(400, FETCH_REFUSAL);
    }
    // A stored prompt brings tools of its own, and a background reply reports no usage.
    const confined = withLocalTools(without(withoutWebSearch(request), 'prompt', 'background'));
    // Items of the input can declare tools too.
    return Array.isArray(request.input)
      ? { ...confined, input: objectsIn(request.input).map(withLocalTools) }
      : confined;
  },

  read(event): Reading {
    const response = event.object === 'response' ? event : objectAt(event.response);
    const bill = billIn(response, 'input_tokens', 'output_tokens');
    if (event.type === 'error' || event.type === 'response.failed' || response.status === 'failed')
      return { ...bill, failure: failureOf(response.error ?? event.error ?? event) };
    return { ...bill, last: response === event || LAST_EVENTS.includes(String(event.type)) };
  },
};

function withLocalTools(holder: Json): Json {
  if (!('tools' in holder)) return holder;
  const isLocal = ({ type, execution }: Json): boolean =>
    LOCAL_TOOLS.includes(String(type)) || (type === 'tool_search' && execution === 'client');
  return { ...holder, tools: objectsIn(holder.tools).filter(isLocal).map(withLocalTools) };
}
