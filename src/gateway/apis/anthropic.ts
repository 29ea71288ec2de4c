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
const LOCAL_TOOL = /^(custom|(bash|text_editor|computer|memory)_\d+)$/;
const ERROR_STATUS: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  rate_limit_error: 429,
};

/** Anthropic's Messages API. */
export const anthropic: ModelApi = {
  route: (path) => (path === '/v1/messages' ? {} : path === '/v1/messages/count_tokens' ? { free: true } : undefined),
  query: 'beta=true',
  headers: /^(anthropic-(version|beta)|x-app|x-stainless-.*|x-claude-code-.*)$/,
  authorize: (key) => ({ 'x-api-key': key }),

  confine(request): Json {
    if (anyWithin([request.messages, request.system], ({ source }) => objectAt(source).type === 'url', ['input'])) {
      throw new Denial(400, FETCH_REFUSAL);
    }
    const tools = objectsIn(request.tools).filter(({ type }) => LOCAL_TOOL.test(String(type ?? 'custom')));
    const rest = without(request, 'tools', 'mcp_servers', 'container');
    return tools.length > 0 ? { ...rest, tools } : without(rest, 'tool_choice');
  },

  read(event): Reading {
    if (event.type === 'error') {
      const { type, message } = objectAt(event.error);
      return { failure: { status: ERROR_STATUS[String(type)] ?? 500, message: String(message) } };
    }
    const usage = objectAt(event.usage ?? objectAt(event.message).usage);
    const tokens = {
      input: countAt(usage.input_tokens),
      cachedInput: countAt(usage.cache_read_input_tokens),
      cacheWrite: countAt(usage.cache_creation_input_tokens),
      output: countAt(usage.output_tokens),
    };
    return { tokens, last: event.type === 'message_stop' || event.type === 'message' };
  },
};
