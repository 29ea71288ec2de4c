import { type Json, parseObject } from '../gateway/apis/api.js';
import { readText } from '../gateway/settings/settings.js';

/** Empty where it is absent or damaged. A parser's message could quote a token, so none is passed on. */
export function readLoginFile(path: string): Json {
  return parseObject(readText(path)) ?? {};
}
