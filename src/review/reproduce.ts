import type { Finding, Reproduction, ReviewAnswer, TestRun } from '../model/formats.js';
import { SERVICE_FAILED } from '../workspace/services.js';
import { isBlocker } from './verdict.js';

const OUTPUT_BYTES = 1000;

/** Exit statuses that say nothing of the fault. */
const NEVER_STARTED: Record<number, string> = {
  [SERVICE_FAILED]: 'a service or a program did not start',
  126: 'the shell could not read or start it',
  127: 'a program was not found',
};

type Claim = Pick<Reproduction, 'finding' | 'command'>;

/** The commands of these blockers, each once. */
export function commandsOf(findings: Finding[]): Claim[] {
  const claims = findings
    .filter(isBlocker)
    .flatMap(({ id, reproduce }) => (reproduce?.trim() ? { finding: id, command: reproduce } : []));
  return [...new Map(claims.map((claim) => [JSON.stringify(claim), claim])).values()];
}

/** What a run of a blocker's command shows. A review and its audit both read it here. */
export async function reproductionOf(
  { finding, command }: Claim,
  run: TestRun,
  read: (path: string) => Promise<Buffer>,
): Promise<Reproduction> {
  const [check] = run.checks;
  const log = (check ?? run.build)?.log;
  const output = log ? String((await read(log)).subarray(-OUTPUT_BYTES)) : '';
  const obstacle = whyNotRun(run);
  const result = obstacle ? 'could_not_run' : check?.exit_code === 0 ? 'does_not_reproduce' : 'reproduces';
  return { finding, command, result, detail: obstacle ?? `exit status ${check?.exit_code}`, output, run };
}

function whyNotRun({ timed_out, setup_failure, checks: [check] }: TestRun): string | undefined {
  if (timed_out) return 'it ran out of time';
  if (!check) return setup_failure ? 'setup failed' : 'the build failed, or changed a tracked file';
  return check.stopped ? `it met the limit on ${check.stopped}` : NEVER_STARTED[check.exit_code];
}

/**
 * The answer as it counts. An earlier blocker whose command still fails is `upheld`: it stays open, though the reviewer
 * calls it resolved. Nothing here closes a finding, so a command that passes never lifts a veto.
 */
export function uphold(answer: ReviewAnswer, ofEarlier: Reproduction[]): { answer: ReviewAnswer; upheld: string[] } {
  const failing = ofEarlier.filter(({ result }) => result === 'reproduces').map(({ finding }) => finding);
  const upheld = (answer.prior ?? [])
    .filter(({ id, resolved }) => resolved && failing.includes(id))
    .map(({ id }) => id);
  if (upheld.length === 0) return { answer, upheld };
  const prior = answer.prior?.map((entry) => {
    const evidence = `Relay ran its command, which still fails. The reviewer called it resolved: ${entry.evidence}`;
    return upheld.includes(entry.id) ? { ...entry, resolved: false, evidence } : entry;
  });
  return { answer: { ...answer, prior, verdict: answer.verdict === 'pass' ? 'revise' : answer.verdict }, upheld };
}
