import type { Command } from 'commander';

/** What every command's options include. */
export interface CommonOptions {
  home?: string;
  json?: boolean;
}

/** Takes the command's arguments, then its options. Sets `process.exitCode` or throws a RelayError to say no. */
type Action = (...parameters: never[]) => Promise<void> | void;

/** Loads a command's code only when it runs, so that `--help` and `status` start quickly. */
export function lazily(load: () => Promise<Action>): (this: Command) => Promise<void> {
  return async function run(this: Command): Promise<void> {
    const action = (await load()) as (...parameters: unknown[]) => Promise<void> | void;
    await action(...this.processedArgs, this.optsWithGlobals());
  };
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For `addHelpText('after', …)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
