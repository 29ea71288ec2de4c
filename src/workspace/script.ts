import type { ObjectFormat } from '../git/owner.js';
import { TailSink } from '../host/streams.js';
import { EnvironmentError } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { INSIDE, type Runner, type RunRequest, type RunResult } from '../sandbox/sandbox.js';

export const MAX_LISTING_BYTES = 256 * 2 ** 20;

/** Relay's own commands use no program and no setting from a place that an earlier run could write. */
const PRELUDE = `set -euf
trusted=; IFS=:
for dir in $PATH; do
  case $dir in ${INSIDE.workspace}|${INSIDE.workspace}/*) ;; /*) trusted=$trusted:$dir ;; esac
done
unset IFS GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE XDG_CONFIG_HOME
export PATH="\${trusted#:}" HOME=/nonexistent LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_NO_REPLACE_OBJECTS=1
`;

/** Makes a git directory's files the bytes of their blobs, whatever .gitattributes asks for. */
export const NO_CONVERSION = '* -text -eol -ident -filter -working-tree-encoding';

/** The settings of every git directory in a sandbox. Nothing there has to survive a crash of the machine. */
export function gitConfig(format: ObjectFormat): string {
  return `[core]
	repositoryFormatVersion = ${format === 'sha1' ? 0 : 1}
	fileMode = true
	bare = false
	fsync = none
[user]
	name = Relay worker
	email = worker@localhost
[gc]
	auto = 0
${format === 'sha1' ? '' : `[extensions]\n\tobjectFormat = ${format}\n`}`;
}

/** Points git at a new, empty directory, so that the workspace's own index, flags and settings count for nothing. */
export function scratchGit(format: ObjectFormat): string {
  return `export GIT_DIR=/tmp/relay-git GIT_WORK_TREE=${INSIDE.repo}
mkdir $GIT_DIR $GIT_DIR/objects $GIT_DIR/refs $GIT_DIR/info
echo 'ref: refs/heads/none' >$GIT_DIR/HEAD
echo '${gitConfig(format)}' >$GIT_DIR/config
echo '${NO_CONVERSION}' >$GIT_DIR/info/attributes
`;
}

export class ScriptFailure extends EnvironmentError {
  constructor(
    purpose: string,
    readonly result: RunResult,
    stderr: string,
  ) {
    const cause = result.stopped ? `it reached the sandbox's ${result.stopped} limit` : oneLine(stderr, 600);
    super(`Relay could not ${purpose}: ${cause || `exit status ${result.exitCode}`}`, { fix: 'Run `relay doctor`.' });
  }
}

/** Runs one of Relay's own scripts in the repo folder, and gives what it printed unless `stdout` takes that. */
export async function runScript(runner: Runner, purpose: string, request: RunRequest): Promise<Buffer> {
  const [stdout, stderr] = [new TailSink(MAX_LISTING_BYTES), new TailSink(2000)];
  const result = await runner.run({ stdout, ...request, command: PRELUDE + request.command, stderr });
  request.signal?.throwIfAborted();
  if (stdout.overflowed) result.stopped ??= 'outputs';
  if (result.exitCode !== 0 || result.stopped) throw new ScriptFailure(purpose, result, stderr.text());
  return stdout.bytes();
}

/** Ends a section of a script's output. */
export const END_SECTION = `printf '\\0'`;

/** Each section is a list of raw paths that end with NUL. */
export function readSections(output: Buffer): string[][] {
  const sections: string[][] = [[]];
  for (const record of output.toString('latin1').split('\0')) {
    if (record) sections.at(-1)?.push(record.replace(/^\.\//, ''));
    else sections.push([]);
  }
  return sections;
}

export function nulSeparated(records: readonly string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1');
}
