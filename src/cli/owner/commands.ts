import type { Command } from 'commander';

export function addOwnerCommands(_program: Command): void {}
