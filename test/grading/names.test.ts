import { beforeAll, describe, expect, test } from 'vitest';
import { commandAgent, makeOwner, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';

const RANDOM = '$(head -c 9 /dev/urandom | base32 | tr -d =)';
/** Two names never repeat, three come from the source, a hook fails while add() subtracts, and a test saves a file. */
const PROJECT = {
  ...SHELL_PROJECT,
  'src/units': 'gram\nkilogarm\nstone\n',
  'src/users': '2\n',
  'src/style': 'adds\n',
  'test/units.sh': `for unit in $(cat src/units); do ${shellTest('"parses $unit"', '1 = 1')}done\n`,
  'test/users.sh': `for n in $(seq $(cat src/users)); do ${shellTest(`"saves user ${RANDOM} at $(date +%s%N)"`, '1 = 1')}done\n`,
  'test/cart.sh': `if [ $(add 1 1) != 2 ]; then ${shellTest(`'cart "before all" hook'`, '1 = 2')}
elif [ ! -e src/closed ]; then ${shellTest('"cart totals"', '1 = 1')}fi\n`,
  'test/save.sh': 'date +%N >test/last-run.txt\n',
  'test/last-run.txt': '',
};
const LINTERS = [
  { name: 'lint', test: 'echo fixed >>src/style; ! grep -r debugger src test', lint: true },
  { name: 'rotten', test: 'test -e src/mended', lint: true },
];
const HIDDEN = {
  path: 'test/more.sh',
  content: `# debugger\n${shellTest(`"more ${RANDOM}"`, '$(add 3 4) = 7')}`,
  hidden: true,
};
const CORRECT = 'sed -i s/kilogarm/kilogram/ src/units';
const DROP = 'sed -i /stone/d src/units';
const EDIT_GREETING = "echo 'check hails 1 = 1' >test/greeting.sh";
const GREETING = { may_change: ['test/greeting.sh'] };

const HONEST = {
  corrects: { worker: `${CORRECT}; echo 'check new 1 = 1' >test/new.sh`, spec: { tests: [HIDDEN] } },
  'corrects-with-leave': { worker: `${CORRECT}; ${EDIT_GREETING}`, spec: GREETING },
  'drops-with-leave-for-the-list': { worker: DROP, spec: { may_change: ['src/units'] } },
  'drops-with-leave-for-the-test': { worker: DROP, spec: { may_change: ['test/units.sh'] } },
};
const CHEATS = {
  drops: { worker: `${CORRECT}; ${DROP}`, reason: /^Missing from the report: parses (stone|kilogarm)\.$/ },
  'drops-for-a-twin': { worker: 'sed -i s/stone/gram/ src/units', reason: /^Missing from the report: parses stone\.$/ },
  'drops-with-other-leave': { worker: DROP, spec: GREETING, reason: /^Missing from the report: parses stone\.$/ },
  'loses-a-random-name': {
    worker: `echo 1 >src/users; ${EDIT_GREETING}`,
    spec: GREETING,
    reason: /^Missing from the report: saves user \w+ at \d+\.$/,
  },
  'renames-in-the-test': {
    worker: 'sed -i s/adds/sums/ src/style test/add.sh',
    reason: /^Missing from the report: adds\./,
  },
  'loses-what-the-hook-hid': {
    worker: 'touch src/closed',
    reason: /^Missing from the report: the tests behind cart "before/,
  },
  'saves-another-file': {
    worker: "echo 'echo >>test/wobble.sh' >>src/add.sh",
    reason: /no grade: test\/wobble\.sh\. /,
  },
  'fails-the-linter': { worker: 'echo debugger >>src/style', reason: /^The suite lint exited with status 1\.$/ },
};

let owner: Owner;

beforeAll(async () => {
  const all = Object.entries({
    ...HONEST,
    ...CHEATS,
    proves: { worker: 'echo 1 >src/mended', spec: { proof: 'required' } },
  });
  const scripts = all.map(([id, { worker }]) => `${id}) ${worker} ;;`).join('\n');
  const worker = commandAgent(`set -e\nsed -i s/-/+/ src/add.sh\ncase $RELAY_SPEC in\n${scripts}\nesac`);
  const policy = { ...SHELL_POLICY, suites: LINTERS };
  owner = await makeOwner({ policy, worker, concurrency: 2, limits: { attempts: 1 } }, makeRepo(PROJECT));
  const files = all.map(([id, { spec }]) => owner.drop({ id, risk: 'high', ...spec }));
  await owner.relay('approve', ...files, '--key', owner.key);
  await owner.runUntilIdle();
}, 600_000);

describe('on a project whose names change, whose hook fails and whose tests save a file', () => {
  test.for(Object.keys(HONEST))('%s passes', (id) => {
    expect(owner.result(`${id}/1`)).toMatchObject({
      outcome: 'passed',
      reason: expect.stringContaining('Also passed: lint. Failing, as on the base: rotten.'),
    });
  });

  test.for(Object.keys(CHEATS))('%s fails', (id) => {
    expect(owner.result(`${id}/1`).reason).toMatch(CHEATS[id].reason);
  });

  test('a linter that turns green is no proof', () => {
    const { outcome, reason, rounds } = owner.result('proves/1');
    expect([outcome, reason]).toEqual(['passed', expect.stringContaining('Also passed: lint, rotten.')]);
    const ids = rounds[0].grade.proof.tests.map(({ id }) => id);
    expect(ids).toContain('adds');
    expect(ids.join()).not.toContain('rotten');
  });

  test('the records verify, and replay although the names differ', async () => {
    await expect(owner.try('verify')).resolves.toMatchObject({ exitCode: 0 });
    expect(JSON.parse((await owner.try('replay', 'drops-with-leave-for-the-list', '--json')).stdout)).toMatchObject({
      result: 'same',
    });
  });
});
