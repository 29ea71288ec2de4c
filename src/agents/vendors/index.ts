import type { VendorAgentConfig } from '../../model/config.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import type { Vendor } from './vendor.js';

export const VENDORS: Record<VendorAgentConfig['agent'], Vendor> = { claude, codex, gemini };
