/** An error that the owner can act on. The CLI prints its message and fix, never a stack. */
export abstract class RelayError extends Error {
  abstract readonly exitCode: 1 | 2 | 3;
  /** What to do next, as a command where there is one. */
  readonly fix: string | undefined;
  /** Any one of these is the fix, for the list of what needs the owner. */
  readonly commands: string[] | undefined;

  constructor(message: string, options: { fix?: string; commands?: string[]; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.fix = options.fix;
    this.commands = options.commands;
  }
}

/** A gate or a check said no. */
export class Refusal extends RelayError {
  readonly exitCode = 1;
}

/** A gate that may yet open with nobody's help, such as CI that is still running. */
export class NotYet extends Refusal {}

/** Bad usage or input. */
export class InputError extends RelayError {
  readonly exitCode = 2;
}

/** The machine or a service is not fit. Within an attempt this is never the worker's fault. */
export class EnvironmentError extends RelayError {
  readonly exitCode = 3;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message and the fix, as one text for a status line or a record. */
export function explain(error: unknown): string {
  return error instanceof RelayError && error.fix ? `${error.message} ${error.fix}` : messageOf(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

export function commandsOf(error: unknown): string[] | undefined {
  return error instanceof RelayError ? error.commands : undefined;
}
