import type { Move } from './model-server.js';

const anthropic = (status: number, type: string, message: string, more = {}): Move => ({
  status,
  body: { type: 'error', error: { type, message, ...more } },
});

/** Every quota of Google's comes with a retry time of seconds, whenever it really renews. */
export function googleQuota(quotaId: string, limit: number): Move {
  const details = [
    { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId }] },
    { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '4s' },
  ];
  const message = `You exceeded your current quota. Quota exceeded for metric: requests, limit: ${limit}`;
  return { status: 429, body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } } };
}

const NO_CREDITS = {
  type: 'insufficient_quota',
  code: 'credit_balance_exhausted',
  message: 'You have no credits remaining.',
};

/** What no retry mends, in each provider's own shape. `says` is the part of it that the owner must be told. */
export const REFUSALS: Record<string, { api: string; move: Move; cause: string; says: string }> = {
  'an empty Anthropic account': {
    api: 'anthropic',
    move: anthropic(400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'),
    cause: 'no_credit',
    says: 'credit balance is too low',
  },
  "the owner's spend limit": {
    api: 'anthropic',
    move: anthropic(400, 'invalid_request_error', 'You have reached your specified workspace API usage limits.'),
    cause: 'no_credit',
    says: 'usage limits',
  },
  "the tier's monthly cap": {
    api: 'anthropic',
    move: anthropic(429, 'rate_limit_error', 'The monthly cap is reached.', {
      details: { error_code: 'enforced_spend_limit_reached' },
    }),
    cause: 'no_credit',
    says: 'monthly cap',
  },
  'an unknown model': {
    api: 'anthropic',
    move: anthropic(404, 'not_found_error', 'model: claude-sonnet-4-5'),
    cause: 'bad_agent',
    says: 'model: claude-sonnet-4-5',
  },
  'an empty OpenAI account, within a stream': {
    api: 'openai',
    move: { body: { type: 'error', error: NO_CREDITS } },
    cause: 'no_credit',
    says: 'no credits remaining',
  },
  "Gemini's daily quota": {
    api: 'google',
    move: googleQuota('GenerateRequestsPerDayPerProjectPerModel-FreeTier', 250),
    cause: 'no_credit',
    says: 'exceeded your current quota',
  },
};
