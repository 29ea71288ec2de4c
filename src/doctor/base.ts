import type { Diagnosis } from '../model/diagnosis.js';
import type { Policy } from '../model/formats.js';
import { counted, listed, oneLine, printable } from '../model/text.js';
import { needsUserNamespaces } from '../sandbox/user-namespaces.js';
import type { Survey } from './survey.js';

const topic = 'tests';
const TRY_FIX = '`relay doctor --fix` tries the likely policies.';
const CHECK = 'Check policy.setup, policy.build and the test command in relay.yaml. Tests have no network.';

/** What a survey means for the owner. `toolchains` are sentences on those of the wrong version. */
export function diagnoseBase(
  policy: Policy,
  survey: Survey,
  { toolchains = [] as string[], fixed = false } = {},
): Diagnosis[] {
  const { problem, flaw, red, flaky, unstable, mended, redLinters, generated, runs, total } = survey;
  const warn = (ids: string[], what: string, fix: string, more: Partial<Diagnosis> = {}): Diagnosis[] =>
    ids.length > 0
      ? [{ topic, level: 'warning', message: `${what}: ${listed(ids.map((id) => oneLine(id)))}.`, fix, ...more }]
      : [];
  const offer = fixed ? '' : `${TRY_FIX} `;
  const linesFor = (key: 'known_failing' | 'flaky' | 'generated', more: string[]): string => {
    const items = [...policy[key], ...more].map((item) => `    - ${printable(JSON.stringify(item))}`);
    return [`Run \`relay doctor --fix\`, or under \`policy:\` in relay.yaml set\n  ${key}:`, ...items].join('\n');
  };
  const causes: Diagnosis[] = [
    ...toolchains.map((message): Diagnosis => {
      const fix = "Put that version first on Relay's PATH, or name an image that has it in `sandbox.image`.";
      return { topic: 'toolchain', level: 'warning', message, fix };
    }),
    ...diagnoseNamespaces(survey),
  ];

  if (problem && generated.length > 0)
    return [{ topic, level: 'problem', message: problem.message, fix: linesFor('generated', generated) }];
  if (problem || flaw) {
    const tail = survey.stage === 'setup' ? '' : printable(survey.log.slice(-1500)).trim();
    const message =
      [toolchains[0], problem?.message ?? `On the base: ${flaw}`].filter(Boolean).join(' ') + (tail && `\n${tail}`);
    const agent = fixed ? ' `relay doctor --fix --agent` lets your worker look for a policy.' : '';
    const fix = offer + (problem?.fix ?? CHECK) + agent;
    return [{ topic, level: problem ? 'problem' : 'warning', message, fix, unready: true }, ...causes];
  }

  const bare = policy.suites.filter(({ report, lint }) => report === 'exit-code' && !lint).map(({ name }) => name);
  const redFix =
    survey.passed > 0
      ? linesFor('known_failing', red)
      : `No test passes. ${CHECK}\n${printable(survey.log.slice(-1500)).trim()}`;
  const found = [
    ...warn(red, 'Failing on the base, so every candidate must mend them', redFix, { unready: true }),
    ...warn(
      generated,
      'Tracked, and written by the build, so a change to their source would have no grade',
      linesFor('generated', generated),
      { unready: true },
    ),
    ...warn(flaky, `Failing in some of ${runs} runs of the base`, linesFor('flaky', flaky)),
    ...warn(mended, 'Passing on the base, so a change could break them unseen', 'Take them out of `known_failing`.'),
    ...warn(unstable, 'Reported in only some runs of the base', 'Have these tests run every time.'),
    ...warn(
      redLinters,
      'Linters that fail on the base, so they judge no candidate',
      'Mend what they find. They have no network.',
    ),
  ];
  const message = `The base passes in the sandbox, ${runs} times over (${total > 0 ? counted(total, 'test') : 'by exit status'}).`;
  const weak = warn(
    bare,
    'Judged by exit status, so code that exits early would pass',
    `${offer}Or have the command write JUnit or TAP to $RELAY_REPORT.`,
  );
  const isGreen = red.length + flaky.length === 0;
  return [...(isGreen ? [{ topic, level: 'ok' as const, message }] : []), ...found, ...weak, ...causes];
}

function diagnoseNamespaces({ log }: Survey): Diagnosis[] {
  if (!needsUserNamespaces(log)) return [];
  const message = 'The project tries to make a user namespace, which sandboxes refuse by default.';
  const fix =
    'Start Chromium with --no-sandbox. Or, at the price of more of the kernel within reach, set `user_namespaces: true` under `sandbox:` in relay.yaml.';
  return [{ topic: 'sandbox', level: 'warning', message, fix }];
}
