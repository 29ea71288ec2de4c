import { countAt, type Json, objectAt, type Reading } from './api.js';

/** By an error's code, or else its type. */
const ERROR_STATUS: Record<string, number> = {
  context_length_exceeded: 400,
  invalid_prompt: 400,
  invalid_request_error: 400,
  cyber_policy: 400,
  bio_policy: 400,
  misalignment_policy_violation: 400,
  rate_limit_exceeded: 429,
  slow_down: 429,
};

/** The bill in a reply of either of OpenAI's APIs, which differ in what they call input and output. */
export function billIn(reply: Json, inputName: string, outputName: string): Reading {
  const usage = objectAt(reply.usage);
  const all = countAt(usage[inputName]);
  if (all === undefined) return {};
  const details = objectAt(usage[`${inputName}_details`]);
  const cachedInput = Math.min(countAt(details.cached_tokens) ?? 0, all);
  const cacheWrite = Math.min(countAt(details.cache_write_tokens) ?? 0, all - cachedInput);
  // OpenRouter states the price. On the owner's own key at another provider, `cost` is only its fee.
  const upstream = usage.is_byok ? Number(objectAt(usage.cost_details).upstream_inference_cost) : 0;
  const usd = typeof usage.cost === 'number' ? usage.cost + upstream : Number.NaN;
  return {
    tokens: { input: all - cachedInput - cacheWrite, cachedInput, cacheWrite, output: countAt(usage[outputName]) },
    ...(typeof reply.service_tier === 'string' && { tier: reply.service_tier }),
    ...(usd >= 0 && { usd }),
  };
}

/** OpenRouter, vLLM and llama.cpp give the status itself as the code, and Ollama gives only a sentence. */
export function failureOf(said: unknown): NonNullable<Reading['failure']> {
  const error = typeof said === 'string' ? { message: said } : objectAt(said);
  const status = countAt(error.code) ?? ERROR_STATUS[String(error.code)] ?? ERROR_STATUS[String(error.type)];
  return { status: status ?? 500, error };
}
