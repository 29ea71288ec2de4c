import { type Command, Option } from 'commander';
import { examples, lazily } from '../command.js';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addAuditCommands(program: Command): void {
  program.commandsGroup('Audit:');
  program
    .command('show')
    .description('tell the story of an attempt')
    .argument('<spec[/n]|commit|file>', 'a spec, one attempt of it, a commit that Relay made, or an export')
    .option('--json', 'print JSON')
    .option('--key <pub>', "the evidence key to trust; default: the home's evidence.pub")
    .addOption(new Option('--html [file]', "write the attempt's page as one file").conflicts('json'))
    .addHelpText('after', examples('relay show fix-slugs', 'relay show 3f2a9c1', 'relay show fix-slugs/1 --html'))
    .action(lazily(async () => (await import('./show.js')).show));
  program
    .command('verify')
    .description('check signatures, hashes and the journal, and that each verdict follows')
    .argument('[spec[/n]|file]', 'a spec, one attempt, an export or a record; default: the whole home')
    .option('--key <pub>', "the evidence key to trust; default: the home's evidence.pub")
    .option('--signers <file>', 'the allowed_signers to check approvals against; default: as recorded')
    .option('--checkpoint <token|file>', 'a checkpoint held elsewhere, which the journal must extend', collect)
    .option('--max-size <size>', 'the largest export to open', '4GB')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'relay verify',
        'relay verify fix-slugs/2',
        'relay verify fix-slugs.tar --key evidence.pub',
        'relay verify --checkpoint pull-request.md',
      ),
    )
    .action(lazily(async () => (await import('./verify.js')).verify));
  program
    .command('replay')
    .description('grade the recorded commit again and compare test by test; no agent runs')
    .argument('<spec[/n]|file>', 'an attempt, or an export')
    .option('--times <n>', 'how often, to expose flaky tests', '1')
    .option('--timeout <duration>', 'the longest that one replay may take', '2h')
    .option('--json', 'print JSON')
    .optionsGroup('For an export:')
    .option('--key <pub>', 'the evidence key to trust; default: the one that the export carries')
    .option('--allow-host <host>', 'a host that its setup may reach', collect)
    .option('--mount <path>', 'a folder that it may read', collect)
    .option('--env <name=value>', 'a variable to set in its sandbox', collect)
    .option('--user-namespaces', 'let its bwrap sandbox make user namespaces')
    .addOption(new Option('--driver <driver>', 'the sandbox; default: bwrap').choices(['bwrap', 'docker']))
    .option('--image <image>', 'the image, for docker')
    .option('--max-size <size>', 'the largest export to open', '4GB')
    .addHelpText(
      'after',
      examples('relay replay fix-slugs/2', 'relay replay fix-slugs/2 --times 10', 'relay replay fix-slugs.tar'),
    )
    .action(lazily(async () => (await import('./replay.js')).replay));
  program
    .command('export')
    .description('write one file with all that an auditor needs to verify and replay an attempt')
    .argument('<spec[/n]>', "an attempt; default: the spec's latest")
    .requiredOption('-o, --output <file>', 'the file to write')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('relay export fix-slugs/2 -o fix-slugs.tar'))
    .action(lazily(async () => (await import('./export.js')).exportCommand));
  program
    .command('checkpoint')
    .description("print the journal's signed head, to keep elsewhere for `verify --checkpoint`")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('relay checkpoint >> ~/relay-checkpoints'))
    .action(lazily(async () => (await import('./checkpoint.js')).checkpoint));
  program
    .command('backup')
    .description('write a consistent copy of the home as a tar file, also while the daemon runs')
    .argument('<file>', 'a new file; an ending such as .tar.gz compresses it')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('relay backup /mnt/backups/relay-$(date +%F).tar.gz'))
    .action(lazily(async () => (await import('./backup.js')).backup));
  program.commandsGroup('Commands:');
}
