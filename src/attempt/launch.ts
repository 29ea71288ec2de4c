import { isDeepStrictEqual } from 'node:util';
import { authorizedFeedback, feedbackGateOf } from '../admission/feedback.js';
import { readWaivers, type WaiverKind } from '../admission/waivers.js';
import { knownSecrets, secretVariables } from '../agents/secrets.js';
import { SPEC_RULES } from '../config/spec.js';
import { acceptedBase } from '../delivery/known-tips.js';
import { attemptDir, type EvidenceFolder, openEvidence } from '../evidence/folder.js';
import { maskPolicy } from '../evidence/masked-policy.js';
import { RELAY_VERSION } from '../host/package.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { followTeamPolicy } from '../jobs/team-policy.js';
import { dependencyWait } from '../model/dependencies.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError } from '../model/errors.js';
import type { Formats, Launch, Seed, Spec } from '../model/formats.js';
import { matcher } from '../model/globs.js';
import type { SpecRecord } from '../model/spec-record.js';
import { checkFormat, orThrow } from '../model/validate.js';
import { refsAt } from '../workspace/refs.js';
import { readmit } from './authority.js';
import { freezeSettings, launchFacts, withWorker } from './settings.js';

/** Checks the approval once more, stores all that the attempt starts from, and opens it. False if it may not launch. */
export async function launch(live: Runtime, record: SpecRecord): Promise<boolean> {
  const { home, store, driver } = live;
  const [sandbox, base, secrets] = await Promise.all([driver.facts(), acceptedBase(live), knownSecrets(live.config)]);
  // Reading the branches may have shown that a dependency's merge was undone.
  const wait = dependencyWait(record.id, store.lookup());
  if (wait) {
    store.apply(record.id, { type: 'held', by: 'dependencies', reason: wait.reason });
    return false;
  }
  if (!base) return false;
  const config = await followTeamPolicy(live, base.commit);
  const runtime = { ...live, config };
  const bench = benchOf(runtime);
  const admitted = await readmit(runtime, record.id, record.inbox.sha256 as string, base.commit);
  if (!('authority' in admitted)) return false;

  const attempt = record.attempts + 1;
  const choice = { names: admitted.spec.worker, failures: record.budget.failures.length };
  const settings = withWorker(config, choice);
  const evidence = openEvidence(attemptDir(home, record.id, attempt), secrets);
  const masked = maskPolicy(config.policy, secretVariables(config.sandbox.env), (text) => evidence.redact(text));
  const policy = pretty(masked);
  demandNoSecret(evidence, {
    ...Object.fromEntries(Object.entries(masked).map(([key, value]) => [`policy.${key}`, value])),
    "The spec's id": record.id,
    "The base branch's name": base.branch,
  });
  // A crash may have left the files of a launch that the journal never saw.
  await evidence.clear();
  const keep = (name: string, content: string | Uint8Array): Promise<string> =>
    evidence.write(name, content, { verbatim: true });
  const now = new Date();
  const kept = async <K extends WaiverKind>(kind: K): Promise<{ statement: Formats[K]; file: string }[]> => {
    const found = await readWaivers(kind, { home, specId: record.id, sha256: admitted.sha256, now });
    return Promise.all(
      found.map(async ({ statement, signed }, index) => ({
        statement,
        file: await keep(`${kind}-${index + 1}`, signed),
      })),
    );
  };
  const [waivers, acceptances] = await Promise.all([
    kept('waiver'),
    kept('acceptance'),
    keep('spec', admitted.bytes),
    keep(admitted.authority.kind, admitted.signed),
    keep('allowed_signers', admitted.allowedSigners),
    keep('policy.json', policy),
  ]);

  const seed = record.seed ?? regradeSeed(record, admitted.spec);
  const identity = {
    version: 1,
    home: home.id,
    spec: record.id,
    attempt,
    launched_at: now.toISOString(),
    relay_version: RELAY_VERSION,
    spec_file: admitted.name,
    spec_sha256: admitted.sha256,
    spec_rules: SPEC_RULES,
    authority: admitted.authority,
  } as const;
  const feedback = await authorizedFeedback(record.feedback ?? [], feedbackGateOf(identity, admitted.allowedSigners));
  const launched: Launch = {
    ...identity,
    base: base.commit,
    base_branch: base.branch,
    refs: await refsAt(bench, base.commit),
    sandbox,
    ...launchFacts(settings),
    answers: record.answers,
    ...(feedback.length > 0 && { feedback }),
    waivers: waivers.map(({ statement: { finding }, file }) => ({ finding, file })),
    ...(acceptances.length > 0 && {
      acceptances: acceptances.map(({ statement: { exceptions }, file }) => ({ exceptions, file })),
    }),
    seed: seed && { author: record.author ?? undefined, ...seed },
    files: await evidence.hashes(),
  };
  const text = evidence.redact(pretty(orThrow(checkFormat('launch', launched), 'launch.json')));
  await keep('launch.json', text);
  await evidence.sync();
  freezeSettings(home, record.id, attempt, settings, choice);
  return store.transaction(() => {
    // The owner may have given feedback or other work meanwhile. The next launch has it.
    const { feedback: given, seed: current } = store.spec(record.id) ?? record;
    if (!isDeepStrictEqual([given, current], [record.feedback, record.seed])) return false;
    store.apply(record.id, { type: 'attempt_started', attempt, sha256: admitted.sha256, launch_sha256: sha256(text) });
    return true;
  });
}

/** Evidence could not be verified with a mask in one of these. */
function demandNoSecret(evidence: EvidenceFolder, parts: Record<string, unknown>): void {
  const [what] = Object.entries(parts).find(([, part]) => evidence.redact(pretty(part)) !== pretty(part)) ?? [];
  if (!what) return;
  throw new EnvironmentError(`${what} holds a secret, and would put it in the evidence.`, {
    fix: "Take it out, or give that secret in `sandbox.env` another value. The gateway adds a registry's token by itself.",
  });
}

/** Work that passed as it stood is graded again, once the spec lets its files change, or else asks for no proof. */
function regradeSeed({ obstructed }: SpecRecord, spec: Spec): Seed | undefined {
  if (!obstructed) return undefined;
  const { paths, base, commit, worker } = obstructed;
  const cleared = paths.length > 0 ? paths.every(matcher(spec.may_change ?? [])) : spec.proof === 'none';
  return cleared ? { kind: 'regrade', base, commit, worker } : undefined;
}

function pretty(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
