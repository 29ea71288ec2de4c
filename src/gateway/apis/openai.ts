import { Denial } from '../http.js';
import {
  anyWithin,
  countAt,
  FETCH_REFUSAL,
  type Json,
  type ModelApi,
  objectAt,
  objectsIn,
  type Reading,
  without,
} from './api.js';

/** Tools that the caller runs. Every other type, known or not, is taken to be the provider's. */
const LOCAL_TOOLS = ['function', 'custom', 'local_shell', 'apply_patch', 'namespace'];
const LAST_EVENTS = ['response.completed', 'response.incomplete'];
const ERROR_STATUS: Record<string, number> = {
  context_length_exceeded: 400,
  invalid_prompt: 400,
  insufficient_quota: 402,
  rate_limit_exceeded: 429,
};

/** OpenAI's Responses API. */
export const openai: ModelApi = {
  route: (path) => (path === '/responses' ? {} : undefined),
  headers: /^(openai-beta|originator|version|(session|thread|conversation)[-_]id|x-codex-.*|x-openai-.*)$/,
  authorize: (key) => ({ authorization: `Bearer ${key}` }),

  confine(request): Json {
    const remote = (address: unknown): boolean => address != null && !String(address).startsWith('data:');
    if (anyWithin(request.input, (part) => remote(part.image_url) || remote(part.file_url), ['tools'])) {
      throw new Denial(400, FETCH_REFUSAL);
    }
    // A stored prompt brings tools of its own, and a background reply reports no usage.
    const confined = withLocalTools(without(request, 'prompt', 'background'));
    // Items of the input can declare tools too.
    return Array.isArray(request.input)
      ? { ...confined, input: objectsIn(request.input).map(withLocalTools) }
      : confined;
  },

  read(event): Reading {
    const response = event.object === 'response' ? event : objectAt(event.response);
    const usage = objectAt(response.usage);
    const [input, output] = [countAt(usage.input_tokens), countAt(usage.output_tokens)];
    const cachedInput = Math.min(countAt(objectAt(usage.input_tokens_details).cached_tokens) ?? 0, input ?? 0);
    const tokens = input === undefined ? undefined : { input: input - cachedInput, cachedInput, output };
    if (event.type !== 'error' && event.type !== 'response.failed' && response.status !== 'failed') {
      return { tokens, last: response === event || LAST_EVENTS.includes(String(event.type)) };
    }
    const { code, message } = objectAt(response.error ?? event.error ?? event);
    return { tokens, failure: { status: ERROR_STATUS[String(code)] ?? 500, message: String(message) } };
  },
};

function withLocalTools(holder: Json): Json {
  if (!('tools' in holder)) return holder;
  const isLocal = ({ type, execution }: Json): boolean =>
    LOCAL_TOOLS.includes(String(type)) || (type === 'tool_search' && execution === 'client');
  return { ...holder, tools: objectsIn(holder.tools).filter(isLocal).map(withLocalTools) };
}
