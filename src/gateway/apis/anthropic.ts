import { stated } from '../../model/stated.js';
import { Denial } from '../http.js';
import {
  anyWithin,
  countAt,
  type Endpoint,
  FETCH_REFUSAL,
  type Json,
  type ModelApi,
  NO_TOKENS,
  objectAt,
  objectsIn,
  type Reading,
  type Tokens,
  without,
} from './api.js';
import { withoutWebSearch } from './web-search.js';

/** Tools that the caller runs. Every other type, known or not, is taken to be the provider's. */
const LOCAL_TOOL = /^(custom|(bash|text_editor|computer|memory)_\d+)$/;
const ERROR_STATUS: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

/** Anthropic's Messages API. */
export const anthropic: ModelApi = {
  baseUrl: 'https://api.anthropic.com',
  keyVariable: 'ANTHROPIC_API_KEY',
  modelVariable: 'ANTHROPIC_MODEL',
  urlVariables: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_BASE'],
  endpoint(path): Endpoint | undefined {
    // Some libraries take the version to be part of the base URL.
    const [, rest, counting] = /^(?:\/v1)?(\/messages(\/count_tokens)?)$/.exec(path) ?? [];
    return rest ? { path: `/v1${rest}`, free: counting !== undefined, confine, read } : undefined;
  },
  query: 'beta=true',
  headers: /^(anthropic-.*|x-app|x-stainless-.*|x-claude-code-.*)$/,
  authorize: (key) => ({ 'x-api-key': key }),
};

function confine(request: Json): Json {
  if (anyWithin([request.messages, request.system], ({ source }) => objectAt(source).type === 'url', ['input'])) {
    throw new Denial(400, FETCH_REFUSAL);
  }
  const tools = objectsIn(request.tools).filter(({ type }) => LOCAL_TOOL.test(String(type ?? 'custom')));
  const rest = without(withoutWebSearch(request), 'tools', 'mcp_servers', 'container');
  return tools.length > 0 ? { ...rest, tools } : without(rest, 'tool_choice');
}

function read(event: Json): Reading {
  if (event.type === 'error') {
    const error = objectAt(event.error);
    return { failure: { status: ERROR_STATUS[String(error.type)] ?? 500, error } };
  }
  const usage = objectAt(event.usage ?? objectAt(event.message).usage);
  // The totals add up the iterations of type `message`, and no others.
  const passes = objectsIn(usage.iterations).filter(({ type }) => type !== 'message');
  return {
    tokens: tokensIn(usage),
    ...(passes.length > 0 && { passes: passes.map((pass) => ({ ...NO_TOKENS, ...tokensIn(pass) })) }),
    last: event.type === 'message_stop' || event.type === 'message',
  };
}

function tokensIn(usage: Json): Partial<Tokens> {
  return stated({
    input: countAt(usage.input_tokens),
    cachedInput: countAt(usage.cache_read_input_tokens),
    cacheWrite: countAt(usage.cache_creation_input_tokens),
    cacheWriteHour: countAt(objectAt(usage.cache_creation).ephemeral_1h_input_tokens),
    output: countAt(usage.output_tokens),
  });
}
