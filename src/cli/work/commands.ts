import { type Command, InvalidArgumentError, Option } from 'commander';
import { collect, examples, lazily } from '../command.js';
import { DEFAULT_PORT, portNumber } from '../dashboard/commands.js';
import { addStatusCommand } from './status-command.js';

function wholeNumber(typed: string): number {
  if (/^[1-9]\d{0,3}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
}

function dollars(typed: string): number | 'none' {
  if (typed === 'none') return typed;
  if (/^\d+(\.\d+)?$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError('Give a number of dollars with no sign, such as 50, or the word none.');
}

export function addWorkCommands(program: Command): void {
  program.commandsGroup('Run:');
  program
    .command('run')
    .description('approve one spec, run it and follow it, with or without a daemon')
    .argument('[file]', 'the spec, by its path or its id')
    .option('--goal <text>', 'in place of a file: what is true afterwards')
    .option('--done <criterion>', 'with --goal: may be repeated (default: the goal)', collect)
    .option('--scope <glob>', 'with --goal: may be repeated (default: all that is not locked)', collect)
    .addOption(new Option('--risk <class>', 'with --goal (default: default)').choices(['low', 'default', 'high']))
    .option('--key <key>', 'the SSH key to sign with')
    .option('--expires <duration>', 'how long the approval lasts', '7d')
    .option('--json', 'print the final status as JSON')
    .addHelpText(
      'after',
      examples('relay run fix-slugs', "relay run --goal 'Slugs keep the base letter of accented characters.'"),
    )
    .action(lazily(async () => (await import('./run.js')).run));
  program
    .command('daemon')
    .description('watch the inbox and run what is approved')
    .option('--until-idle', 'exit once nothing more can run')
    .addOption(new Option('--ui [port]', 'serve the dashboard too').preset(String(DEFAULT_PORT)).argParser(portNumber))
    .addHelpText('after', examples('relay daemon', 'relay daemon --ui', 'relay daemon --until-idle'))
    .action(lazily(async () => (await import('./daemon.js')).daemon));
  program
    .command('watchdog')
    .description('start the daemon, and again whenever it is dead or wedged')
    .option('--once', 'look once, as from a timer')
    .option('--all', 'keep every registered home running, under limits that they share')
    .option(
      '--concurrency <n>',
      'with --all: jobs at once, in all homes together (default: as last set, or 3)',
      wholeNumber,
    )
    .option('--daily-usd <dollars>', 'with --all: one cap for the day, or none (default: as last set)', dollars)
    .option('--json', 'print what was found as JSON')
    .addHelpText(
      'after',
      examples('relay watchdog', 'relay watchdog --once', 'relay watchdog --all --concurrency 4 --daily-usd 50'),
    )
    .action(lazily(async () => (await import('./watchdog.js')).watchdog));
  program
    .command('submit')
    .description('put work built elsewhere through the same gates')
    .argument('<spec>', 'the id of an approved spec')
    .option('--commit <rev>', 'the work (default: your commits on relay/ID, or else the branch that `relay take` made)')
    .option('--author-vendor <vendor>', "the vendor of the agent that wrote it, such as 'anthropic'")
    .option('--author-model <model>', 'the model that wrote it')
    .option('--json', 'print the final status as JSON')
    .addHelpText('after', examples('relay submit fix-slugs', 'relay submit fix-slugs --commit my-branch'))
    .action(lazily(async () => (await import('./submit.js')).submit));

  program.commandsGroup('Watch and steer:');
  addStatusCommand(program);
  program
    .command('logs')
    .description("print an attempt's setup, agent and test output")
    .argument('<spec[/n]>', 'a spec, or one attempt of it')
    .option('-f, --follow', 'go on until the attempt ends')
    .option('--json', 'print one JSON object a line')
    .addHelpText('after', examples('relay logs fix-slugs -f', 'relay logs fix-slugs/1'))
    .action(lazily(async () => (await import('./logs.js')).logs));

  const steering = [
    ['cancel <spec>', 'stop a spec, running or not', 'relay cancel fix-slugs'],
    [
      'dismiss <spec>',
      'close a spec that you have given up on, in any state; its evidence stays',
      'relay dismiss fix-slugs',
    ],
    [
      'retry <spec>',
      'open a new budget for a failed, blocked or cancelled spec, from any work that was kept',
      'relay retry fix-slugs',
    ],
    ['answer <spec> <text>', "answer a blocked spec's question", "relay answer fix-slugs 'Keep the old URLs.'"],
    ['pause', 'start and land nothing more; running attempts go on', 'relay pause'],
    ['resume', 'launch again, after a pause, a bad key or a quarantine', 'relay resume'],
  ] as const;
  for (const [usage, description, example] of steering) {
    const command = program.command(usage);
    const name = command.name() as 'cancel' | 'dismiss' | 'retry' | 'answer' | 'pause' | 'resume';
    if (name === 'retry') command.option('--fresh', 'start from the base, and not from the work');
    command
      .description(description)
      .option('--json', 'print JSON')
      .addHelpText('after', examples(example))
      .action(lazily(async () => (await import('./steer.js'))[name]));
  }

  program.commandsGroup('Learn:');
  program
    .command('demo')
    .description('watch a scripted worker cheat, get caught and do the job; needs no key, Docker or network')
    .option('--keep', 'keep the repository and the home, to look around')
    .addHelpText('after', examples('relay demo', 'relay demo --keep'))
    .action(lazily(async () => (await import('./demo.js')).demo));
  program.commandsGroup('Commands:');
}
