import type { Command } from 'commander';
import { addAuditCommands } from './audit/commands.js';
import { addBacktestCommand } from './backtest/commands.js';
import { addCompletionCommands } from './completion/commands.js';
import { addDashboardCommands } from './dashboard/commands.js';
import { addLandingCommands } from './landing/commands.js';
import { addMcpCommand } from './mcp/commands.js';
import { addOwnerCommands } from './owner/commands.js';
import { addPlanningCommands } from './planning/commands.js';
import { addResultCommands } from './result/commands.js';
import { rootCommand } from './root.js';
import { addSetupCommands } from './setup/commands.js';
import { addThreadsCommands } from './threads/commands.js';
import { addWorkCommands } from './work/commands.js';

export function buildProgram(): Command {
  const program = rootCommand();
  addSetupCommands(program);
  addBacktestCommand(program);
  addOwnerCommands(program);
  addWorkCommands(program);
  addResultCommands(program);
  addAuditCommands(program);
  addLandingCommands(program);
  addPlanningCommands(program);
  addThreadsCommands(program);
  addMcpCommand(program);
  addDashboardCommands(program);
  addCompletionCommands(program);
  return program;
}
