import type { ApiName } from '../../model/formats.js';
import { anthropic } from './anthropic.js';
import type { ModelApi } from './api.js';
import { google } from './google.js';
import { openai } from './openai.js';

export const APIS: Record<ApiName, ModelApi> = { anthropic, openai, google };
