import type { Command } from 'commander';

export function addThreadsCommands(_program: Command): void {}
