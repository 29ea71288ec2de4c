import type { Command } from 'commander';

export function addLandingCommands(_program: Command): void {}
