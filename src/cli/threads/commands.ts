import { type Command, Option } from 'commander';
import { examples, lazily } from '../command.js';

const another = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addThreadsCommands(program: Command): void {
  program.commandsGroup('Plan and review:');
  program
    .command('review')
    .description("have a fresh agent review work in progress; run it again to continue the branch's thread")
    .argument('[subject]', 'a commit, a range or a path (default: the working tree)')
    .option('--staged', 'review the index')
    .option('--spec <file>', 'judge it against this spec')
    .option('--goal <text>', 'what the work is meant to do')
    .option('--done <text>', 'a criterion; may be repeated', another)
    .option('--feedback <file>', 'check these claims one by one; - reads standard input')
    .option('--new', 'give up the open thread and start afresh')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('relay review', "relay review main..HEAD --goal 'Slugs keep accents'", 'relay review docs/design.md'),
    )
    .action(lazily(async () => (await import('./review.js')).review));

  const thread = program
    .command('thread')
    .description('let two agents in their own terminals take turns on one piece of work');
  const subcommand = (usage: string, description: string, ...shown: string[]): Command =>
    thread
      .command(usage)
      .description(description)
      .option('--json', 'print JSON')
      .addHelpText('after', examples(...shown));
  const as = (): Option => new Option('--as <name>', 'your name in the thread').env('RELAY_AS');
  const key = (): Option => new Option('--key <key>', "the SSH key that signs an owner's decision");

  subcommand(
    'new <name>',
    'start a thread on the current branch',
    "relay thread new slugs --as claude --goal 'Slugs keep accents'",
  )
    .addOption(as())
    .requiredOption('--goal <text>', 'what is true afterwards')
    .option('--done <text>', 'a criterion; may be repeated (default: the goal)', another)
    .addOption(new Option('--seat <seat>', 'the seat that you take').choices(['producer', 'reviewer']))
    .addOption(
      new Option('--drive <seat>', "give a seat to relay.yaml's worker or reviewer").choices([
        'producer',
        'reviewer',
        'both',
      ]),
    )
    .option('--base <rev>', 'where the work began (default: HEAD)')
    .action(lazily(async () => (await import('./seats.js')).newThread));
  subcommand('join <name>', 'take the free seat', 'relay thread join slugs --as codex')
    .addOption(as())
    .action(lazily(async () => (await import('./seats.js')).join));
  subcommand('status [name]', 'say whose turn it is, in one thread or all', 'relay thread status').action(
    lazily(async () => (await import('./look.js')).status),
  );
  subcommand(
    'turn <name>',
    'take your turn, given as YAML or JSON, or by flags',
    'relay thread turn slugs --as claude --file turn.yaml',
    "relay thread turn slugs --kind decision --text 'Keep the old URLs.' --closes F2",
  )
    .addOption(as())
    .option('--file <file>', 'the turn (default: standard input)')
    .addOption(
      new Option('--kind <kind>', 'a turn that needs no file')
        .choices(['note', 'question', 'correction', 'decision'])
        .conflicts('file'),
    )
    .option('--text <text>', 'with --kind: what it says')
    .option('--corrects <n>', 'with a correction: the mistaken turn', Number)
    .option('--hand-back', "with a reviewer's note: give the turn back with no verdict")
    .option('--closes <finding>', 'with a decision: close a finding; may be repeated', another)
    .option('--swap', 'with a decision: producer and reviewer change seats')
    .addOption(key())
    .action(lazily(async () => (await import('./turn.js')).turn));
  subcommand(
    'wait <name>',
    'block until it is your turn (exit 0), the deadline (4), the owner is needed (5) or the thread is closed (6)',
    'relay thread wait slugs --as codex --timeout 10m',
  )
    .addOption(as())
    .option('--timeout <duration>', 'the deadline', '30m')
    .action(lazily(async () => (await import('./wait.js')).wait));
  subcommand(
    'show <name>',
    'print the thread as Markdown, with how to take the next turn',
    'relay thread show slugs',
  ).action(lazily(async () => (await import('./look.js')).show));
  subcommand('close <name>', 'close it as approved, with a receipt', 'relay thread close slugs --as claude')
    .addOption(as())
    .option('--abandon', 'close it without approval')
    .addOption(key())
    .action(lazily(async () => (await import('./turn.js')).close));
  program.commandsGroup('Commands:');
}
