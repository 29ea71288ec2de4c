import { Command } from 'commander';
import { RELAY_VERSION } from '../host/package.js';
import { addAuditCommands } from './audit/commands.js';
import { examples } from './command.js';
import { addCompletionCommands } from './completion/commands.js';
import { addDashboardCommands } from './dashboard/commands.js';
import { addLandingCommands } from './landing/commands.js';
import { addOwnerCommands } from './owner/commands.js';
import { addPlanningCommands } from './planning/commands.js';
import { addSetupCommands } from './setup/commands.js';
import { addThreadsCommands } from './threads/commands.js';
import { addWorkCommands } from './work/commands.js';

export function buildProgram(): Command {
  const program = new Command('relay')
    .description('Runs coding agents against a real repository, and believes nothing they say.')
    .version(RELAY_VERSION)
    .option('--home <dir>', 'the Relay home (default: RELAY_HOME, then .relay at or above this folder)')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the options and examples.')
    .addHelpText('after', examples('relay demo', 'relay init && relay new fix-slugs', 'relay status'))
    .exitOverride();
  addSetupCommands(program);
  addOwnerCommands(program);
  addWorkCommands(program);
  addAuditCommands(program);
  addLandingCommands(program);
  addPlanningCommands(program);
  addThreadsCommands(program);
  addDashboardCommands(program);
  addCompletionCommands(program);
  return program;
}
