import { Denial } from '../http.js';
import {
  anyWithin,
  countAt,
  type Endpoint,
  FETCH_REFUSAL,
  type Json,
  type ModelApi,
  objectAt,
  objectsIn,
  type Reading,
  without,
} from './api.js';

const PATH = /^\/v1(?:beta|alpha)?\/models\/([\w.-]+):(generateContent|streamGenerateContent|countTokens)$/;

/** Google's Gemini API, which takes each field's name in camel case or in snake case. */
export const google: ModelApi = {
  baseUrl: 'https://generativelanguage.googleapis.com',
  keyVariable: 'GEMINI_API_KEY',
  modelVariable: 'GEMINI_MODEL',
  urlVariables: ['GOOGLE_GEMINI_BASE_URL'],
  endpoint(path): Endpoint | undefined {
    const [, model, method] = PATH.exec(path) ?? [];
    return model ? { model, free: method === 'countTokens', confine, read } : undefined;
  },
  query: 'alt=sse',
  headers: /^x-goog-api-client$/,
  authorize: (key) => ({ 'x-goog-api-key': key }),
};

function confine(request: Json): Json {
  const opaque = ['args', 'response', 'tools', 'generationConfig'];
  if (anyWithin(request, (part) => 'fileData' in part || 'file_data' in part, opaque)) {
    throw new Denial(400, FETCH_REFUSAL);
  }
  const tools = objectsIn(request.tools).flatMap((tool) => {
    const functionDeclarations = tool.functionDeclarations ?? tool.function_declarations;
    return functionDeclarations ? [{ functionDeclarations }] : [];
  });
  // Cached content brings tools of its own.
  const rest = without(request, 'tools', 'cachedContent', 'cached_content');
  return tools.length > 0 ? { ...rest, tools } : rest;
}

function read(event: Json): Reading {
  if (event.error) {
    const error = objectAt(event.error);
    return { failure: { status: countAt(error.code) ?? 500, error } };
  }
  const usage = objectAt(event.usageMetadata);
  const count = (name: string): number => countAt(usage[name]) ?? 0;
  const cachedInput = Math.min(count('cachedContentTokenCount'), count('promptTokenCount'));
  const tokens = {
    input: count('promptTokenCount') - cachedInput + count('toolUsePromptTokenCount'),
    cachedInput,
    output: count('candidatesTokenCount') + count('thoughtsTokenCount'),
  };
  const finished = objectsIn(event.candidates).some(({ finishReason }) => finishReason);
  const last = finished || Boolean(objectAt(event.promptFeedback).blockReason);
  return { tokens: 'promptTokenCount' in usage ? tokens : undefined, last };
}
