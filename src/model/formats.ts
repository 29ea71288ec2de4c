export type * from './generated/formats.js';
