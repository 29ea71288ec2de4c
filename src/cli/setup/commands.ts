import { type Command, Option } from 'commander';
import { collect, examples, lazily } from '../command.js';

export function addSetupCommands(program: Command): void {
  program.commandsGroup('Set up:');
  program
    .command('init')
    .description("make a repository's Relay home and relay.yaml; run again, it keeps what is there")
    .option('--repo <dir>', 'the repository, or a project folder in it (default: the one you are in)')
    .option('--signer <key.pub>', 'a public key that may approve (default: your first SSH key)')
    .option('--skill', 'also teach Claude Code and Codex to use Relay, with a skill in the repository')
    .option('--json', 'print what was set up as JSON')
    .addHelpText('after', examples('relay init', 'relay init --repo /srv/shop --signer ~/.ssh/id_ed25519.pub'))
    .action(lazily(async () => (await import('./init.js')).init));
  program
    .command('doctor')
    .description('check the configuration, the sandbox, the agents and the base, and say how to mend each problem')
    .option('--quick', "leave out setup and the base's tests")
    .option('--live', 'also make one tiny real call for each role, and say what it cost')
    .option('--fix', 'try the likely policies in the sandbox, and write the strongest that works into relay.yaml')
    .option('--agent', 'with --fix: where none works, let your worker propose one; this costs money')
    .option('--allow-host <host...>', 'with --fix: a host that setup may reach if the repository asks for it')
    .option('--json', 'print the findings as JSON')
    .addHelpText(
      'after',
      examples('relay doctor', 'relay doctor --fix', 'relay doctor --quick --live', 'relay doctor --quick --json'),
    )
    .action(lazily(async () => (await import('./doctor.js')).doctor));
  program
    .command('new')
    .description('start a spec in the inbox, or take specs from issues or a list')
    .argument('[id]', "the spec's id, which also names its branch")
    .option('--issue <number|url>', 'take this issue, with its comments; may be repeated', collect)
    .option('--label <name>', 'take each open issue that has this label')
    .option('--from <file>', 'take each open item of a Markdown list')
    .option('--draft', 'have the planner write the criteria, the scope and tests; this costs money')
    .option(
      '--scope <glob>',
      'the widest scope of what is taken; may be repeated (default: all that is not locked)',
      collect,
    )
    .addOption(
      new Option('--risk <class>', 'of what is taken (default: high, which no grant launches)').choices([
        'low',
        'default',
        'high',
      ]),
    )
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'relay new fix-slugs',
        'relay new --issue 12 --draft',
        'relay new --label relay --draft',
        'relay new --from TODO.md',
      ),
    )
    .action(lazily(async () => (await import('./new.js')).newSpec));
  program
    .command('check')
    .description('validate a spec, or relay.yaml, and show how Relay reads it')
    .argument('<file>', 'a spec, by its path or its id, or a file named relay.yaml')
    .option('--json', 'print the clean form as JSON')
    .addHelpText('after', examples('relay check .relay/inbox/fix-slugs.yaml', 'relay check .relay/relay.yaml --json'))
    .action(lazily(async () => (await import('./check.js')).check));
  program
    .command('clean')
    .description('remove merged branches, finished inbox files and caches; evidence stays')
    .option('--whole-home', 'remove the whole home, evidence too, after asking; so does --home with no folder')
    .option('-n, --dry-run', 'only say what would go')
    .option('-y, --yes', 'do not ask first')
    .option('--json', 'print what goes as JSON')
    .addHelpText('after', examples('relay clean', 'relay clean --dry-run', 'relay clean --home'))
    .action(lazily(async () => (await import('./clean.js')).clean));
}
