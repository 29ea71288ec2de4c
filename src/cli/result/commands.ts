import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addResultCommands(program: Command): void {
  program.commandsGroup('Work with the result:');
  program
    .command('diff')
    .description("show an attempt's change, or what differs between two, through git's pager")
    .argument('<spec[/n]>', "a spec's latest work, or that of one attempt")
    .argument('[other]', 'a later attempt, as SPEC/N or N')
    .option('--stat', 'list the files, with how much each changes')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('relay diff fix-slugs', 'relay diff fix-slugs/1 fix-slugs/2'))
    .action(lazily(async () => (await import('./diff.js')).diff));
  program
    .command('revise')
    .description('have a worker go on from the work with your feedback; a running one is interrupted for it')
    .argument('<spec>', "the spec's id")
    .argument('[text]', 'the feedback (default: ask in your editor)')
    .option('--file <file>', 'read the feedback from a file, or from standard input for -')
    .option('--key <key>', 'the SSH key to sign with')
    .option('--json', "print the spec's status as JSON")
    .addHelpText(
      'after',
      examples("relay revise fix-slugs 'Keep the old URLs working.'", 'relay revise fix-slugs --file notes.md'),
    )
    .action(lazily(async () => (await import('./revise.js')).revise));
  program
    .command('take')
    .description("put an attempt's work on a local branch, to finish by hand and submit")
    .argument('<spec[/n]>', "a spec's latest work, or that of one attempt")
    .option('--branch <name>', "the new branch (default: the spec's id)")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('relay take fix-slugs', 'relay take fix-slugs/2 --branch slugs-by-hand'))
    .action(lazily(async () => (await import('./take.js')).take));
  program
    .command('shell')
    .description("open a sandbox on an attempt's tree, as the grader saw it; nothing done there is kept")
    .argument('<spec[/n]>', "a spec's latest work, or that of one attempt")
    .argument('[command...]', 'after --, what to run in place of a shell')
    .option('--hidden', "add the spec's hidden tests")
    .addHelpText('after', examples('relay shell fix-slugs', 'relay shell fix-slugs/1 -- npm test'))
    .action(lazily(async () => (await import('./shell.js')).shell));
  program.commandsGroup('Commands:');
}
