import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import ms from 'ms';
import type { EnvironmentDifference } from '../../audit/compare.js';
import type { Replay, ReplayOptions } from '../../audit/replay.js';
import { type Allowance, replayExport, replayInHome } from '../../audit/replay-places.js';
import { carriedKey } from '../../audit/unpack.js';
import { findHome } from '../../config/home.js';
import { defaultSandbox } from '../../config/sections.js';
import { keyId, readPublicKey } from '../../evidence/keys.js';
import { InputError, RelayError } from '../../model/errors.js';
import { counted, oneLine, shellQuote } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { onSignals } from '../signals.js';
import { ProgressBar } from './progress-bar.js';
import { knownAttempt, namesFile, parseAttemptName, parseMaxSize, withStore } from './target.js';

interface Flags extends CommonOptions {
  times: string;
  timeout: string;
  maxSize: string;
  key?: string;
  allowHost?: string[];
  mount?: string[];
  env?: string[];
  userNamespaces?: true;
  driver?: 'bwrap' | 'docker';
  image?: string;
}

const MAX_TIMES = 1000;
const MAX_TIMEOUT_MS = 7 * 24 * 3_600_000;
const MAX_PRINTED = 50;

const FLAGS: Record<string, (lacking: string) => string> = {
  'sandbox.env': (name) => `--env ${shellQuote(name)}=VALUE`,
  mounts: (path) => `--mount ${shellQuote(path)}`,
  allow_hosts: (host) => `--allow-host ${shellQuote(host)}`,
};

export async function replay(target: string, flags: Flags): Promise<void> {
  const bar = new ProgressBar('Replaying');
  const options = { ...limitsOf(flags), signal: onSignals().first, progress: bar.update };
  try {
    const replaying = namesFile(target, flags.home) ? ofExport : ofAttempt;
    const replayed = await replaying(target, flags, options).finally(bar.end);
    if (replayed.result === 'different') process.exitCode = 1;
    if (flags.json) printJson(replayed);
    else tell(replayed, replaying === ofExport);
  } catch (error) {
    if (!(error instanceof RelayError) || error instanceof InputError) throw error;
    if (flags.json) printJson({ result: 'cannot_replay', reason: error.message, fix: error.fix ?? null });
    error.message = `Cannot replay. ${error.message}`;
    throw error;
  }
}

function limitsOf(flags: Flags): Pick<ReplayOptions, 'times' | 'timeoutMs'> {
  const times = /^\d+$/.test(flags.times) ? Number(flags.times) : 0;
  if (times < 1 || times > MAX_TIMES) throw new InputError(`--times takes 1 to ${MAX_TIMES}, not ${flags.times}.`);
  const timeoutMs = /\d ?[a-z]+$/i.test(flags.timeout) ? Math.round(ms(flags.timeout as ms.StringValue)) : 0;
  if (!(timeoutMs > 0 && timeoutMs <= MAX_TIMEOUT_MS)) {
    throw new InputError(`--timeout takes a duration of up to 7d, such as 30m, not ${flags.timeout}.`);
  }
  return { times, timeoutMs };
}

async function ofAttempt(target: string, flags: Flags, options: ReplayOptions): Promise<Replay> {
  const name = parseAttemptName(target);
  const home = findHome(flags.home);
  const { spec, attempt } = await withStore(home, (store) => knownAttempt(store, name));
  if (
    [flags.key, flags.allowHost, flags.mount, flags.env, flags.userNamespaces, flags.driver, flags.image].some(Boolean)
  ) {
    throw new InputError(
      '--key, --allow-host, --mount, --env, --user-namespaces, --driver and --image are for an export.',
      {
        fix: 'In a home, replay uses the sandbox in relay.yaml.',
      },
    );
  }
  return replayInHome(home, spec, attempt, options);
}

async function ofExport(file: string, flags: Flags, options: ReplayOptions): Promise<Replay> {
  const allowed = allowanceOf(flags);
  const key = flags.key ? readPublicKey(flags.key) : await carriedKey(file);
  if (!flags.key) note(`Going by the key in the file, ${keyId(key).slice(0, 16)}. Add --key to check who made it.`);
  return replayExport(file, { key, maxBytes: parseMaxSize(flags.maxSize) }, allowed, options);
}

function allowanceOf({
  allowHost = [],
  mount = [],
  env = [],
  userNamespaces,
  image,
  driver = image ? 'docker' : 'bwrap',
}: Flags): Allowance {
  const absent = mount.find((path) => !existsSync(path));
  if (absent !== undefined) throw new InputError(`--mount: there is no folder ${absent}.`);
  const variables = env.map((pair) => {
    const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new InputError(`--env takes NAME=VALUE, not ${pair}.`);
    return [name, value];
  });
  const mounts = mount.map((path) => resolve(path));
  return {
    hosts: allowHost,
    sandbox: { ...defaultSandbox(), driver, image, mounts, env: Object.fromEntries(variables), userNamespaces },
  };
}

function tell(
  { result, attempt, commit, recorded, replayed, compared, tests, environment }: Replay,
  isExport: boolean,
): void {
  const causes = environment.map(
    (one) => `  ${oneLine(`${one.what}: was ${one.recorded}, now ${one.now}${adviceOn(one, isExport)}`, 800)}`,
  );
  const what = `${attempt} at ${commit.slice(0, 12)}`;
  if (result === 'same') {
    const times = replayed.length > 1 ? ` in all ${replayed.length} replays` : '';
    print(
      styled('green', 'Same result: '),
      `${what} is graded ${recorded}${times}; ${counted(compared, 'result')} compared.`,
    );
  } else {
    const outcomes = replayed.map(({ outcome }) => outcome);
    const difference = outcomes.every((outcome) => outcome === recorded)
      ? `is graded ${recorded} again, but with ${counted(tests.length, 'result')} changed`
      : `was graded ${recorded}, and now ${tally(outcomes)}`;
    print(styled('red', 'Different result: '), `${what} ${difference}.`);
    if (causes.length > 0) print(['The environment differs, which is the likely cause:', ...causes].join('\n'));
    else if (tests.some(({ flaky }) => flaky))
      print('The replays disagree among themselves, so the cause is a flaky test.');
    else
      print('The sandbox and its toolchain are as recorded, so the tests may depend on time or chance. --times tells.');
    const reason = replayed.find(({ outcome }) => outcome !== recorded)?.reason;
    if (reason) print(`  ${oneLine(reason, 1000)}`);
  }
  for (const { run, test, recorded: was, replayed: now, flaky } of tests.slice(0, MAX_PRINTED)) {
    print(
      `  ${oneLine(test)} (${oneLine(run)}): was ${was}, now ${tally(now)}`,
      styled('yellow', flaky ? ' (flaky)' : ''),
    );
  }
  if (tests.length > MAX_PRINTED) print(`  ${tests.length - MAX_PRINTED} more differ; --json has them all.`);
  if (result === 'same' && causes.length > 0) print(['The environment differs:', ...causes].join('\n'));
  print(styled('dim', "Replay reproduces the grade, not the agent's run. No model was called."));
}

/** How to give the replay what it lacks. */
function adviceOn({ what, lacking = [] }: EnvironmentDifference, isExport: boolean): string {
  const flag = FLAGS[what];
  if (!flag || lacking.length === 0) return '';
  return isExport
    ? `. Add: ${lacking.map(flag).join(' ')}`
    : `. Put ${lacking.join(', ')} back under \`sandbox\` in relay.yaml.`;
}

function tally(values: string[]): string {
  if (values.length === 1) return values.join();
  const times = (value: string): number => values.filter((one) => one === value).length;
  return `${[...new Set(values)].map((value) => `${value} in ${times(value)}`).join(', ')} of ${values.length}`;
}
