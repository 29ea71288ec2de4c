import type { Endpoint, ModelApi } from './api.js';
import { chatCompletions } from './openai-chat.js';
import { responses } from './openai-responses.js';

const ENDPOINTS = new Map<string, Endpoint>([
  ['/responses', responses],
  ['/chat/completions', chatCompletions],
]);

/** OpenAI's two APIs. OpenRouter, Ollama, vLLM and llama.cpp serve them too. */
export const openai: ModelApi = {
  baseUrl: 'https://api.openai.com/v1',
  keyVariable: 'OPENAI_API_KEY',
  modelVariable: 'OPENAI_MODEL',
  urlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
  endpoint: (path) => ENDPOINTS.get(path),
  headers: /^(openai-beta|originator|version|(session|thread|conversation)[-_]id|x-codex-.*|x-openai-.*)$/,
  authorize: (key) => ({ authorization: `Bearer ${key}` }),
};
