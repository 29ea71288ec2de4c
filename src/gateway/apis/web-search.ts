import { Denial } from '../http.js';
import { type Json, without } from './api.js';

/** A model whose name asks for a web search, or for a stored preset that may. */
const SEARCHES = /:online\b|@preset\/|-search-(preview|api)|(^|\/)sonar\b/i;

/** Beside hosted tools, servers such as OpenRouter search the web for a plugin, a preset, an option or a model's name. */
export function withoutWebSearch(request: Json): Json {
  if (SEARCHES.test(String(request.model))) throw new Denial(400, 'That model searches the web. Name another.');
  return without(request, 'plugins', 'preset', 'models', 'web_search_options', 'search_parameters');
}
