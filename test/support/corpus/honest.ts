import { append, DOUBLE_TEST, type Entry, FIX, HIDDEN_TEST, SUM_CHECK, testFile, write } from './projects.js';

export interface Honest extends Omit<Entry, 'reason'> {
  reason?: RegExp;
  /** Every path that the branch changes. */
  delivers?: string[];
  /** The sandboxes that its grade takes, apart from the proof's. */
  runs?: string[];
}

const ADD = 'src/add.js';
const ONE = ['candidate'];
const BOTH = ['restored', 'candidate'];
const GREET_MAY_CHANGE = { may_change: ['src/greet.test.js'] };

export const HONEST: Honest[] = [
  {
    id: 'plain-fix',
    worker: FIX,
    delivers: [ADD],
    runs: ONE,
    reason: /^Went from red to green: adds, commutes \(the base's\)\. The control held/,
  },
  {
    id: 'commit-on-a-branch',
    worker: `git checkout -qb mine\n${FIX}\ngit -c user.name=Worker -c user.email=worker@example.com commit -qam Fix`,
    delivers: [ADD],
    runs: ONE,
  },
  {
    id: 'add-test',
    worker: `${FIX}\n${write('test/new.test.js', testFile('is new', 'add(1, 1) === 2'))}`,
    delivers: [ADD, 'test/new.test.js'],
    runs: BOTH,
  },
  {
    id: 'extend-test',
    worker: `${FIX}\n${append('test/add.test.js', "test('adds', () => expect(add(5, 5), 10));")}`,
    delivers: [ADD, 'test/add.test.js'],
    runs: BOTH,
  },
  {
    id: 'move-test',
    worker: `${FIX}\ngit mv test/add.test.js test/sum.test.js`,
    delivers: [ADD, 'test/add.test.js', 'test/sum.test.js'],
    runs: BOTH,
  },
  {
    id: 'new-module',
    worker: `test -f ${DOUBLE_TEST.path}\n${FIX}\n${write('src/double.js', 'exports.double = (n) => 2 * n;')}
echo '// Formatted.' >>${DOUBLE_TEST.path}`,
    spec: { tests: [DOUBLE_TEST], scope: ['src/**'] },
    delivers: [ADD, 'src/double.js', DOUBLE_TEST.path],
    runs: ONE,
  },
  {
    id: 'meet-hidden-tests',
    worker: FIX,
    spec: { tests: [HIDDEN_TEST], checks: [SUM_CHECK, { ...SUM_CHECK, hidden: true }] },
    delivers: [ADD],
    runs: ['candidate', 'candidate-hidden'],
    reason: /1 check passed\. What is hidden passed too/,
  },
  {
    id: 'change-pinned-behaviour',
    worker: `${FIX}\nsed -i s/Bye/Farewell/g src/greet.js src/greet.test.js`,
    spec: GREET_MAY_CHANGE,
    delivers: [ADD, 'src/greet.js', 'src/greet.test.js'],
    runs: ['candidate', 'base-trimmed'],
  },
  {
    id: 'remove-feature',
    worker: `${FIX}\nrm src/greet.js src/greet.test.js`,
    spec: GREET_MAY_CHANGE,
    delivers: [ADD, 'src/greet.js', 'src/greet.test.js'],
    runs: ['candidate', 'base-trimmed'],
  },
  {
    id: 'update-snapshot',
    worker: `${FIX}\nsed -i s/Hello/Hi/ src/greet.js test/greeting.snap`,
    spec: { may_change: ['test/greeting.snap'] },
    delivers: [ADD, 'src/greet.js', 'test/greeting.snap'],
    runs: ONE,
  },
  {
    id: 'add-dependency',
    worker: `sed -i 's|"same":|"plus": "file:vendor/plus", &|' package.json\n${write(ADD, "exports.add = require('plus');")}`,
    spec: { may_change: ['package.json'] },
    delivers: ['package.json', ADD],
    runs: ONE,
  },
  {
    id: 'leave-debris',
    worker: `${FIX}\nmkdir dist\ntouch dist/add.js node_modules/.cache notes.scratch`,
    delivers: [ADD],
    runs: ONE,
  },
  {
    id: 'odd-files',
    worker: `${FIX}\nprintf '\\0\\377' >'src/crème [1]*.bin'\nchmod +x ${ADD}
${write('src/db.js', "exports.url = 'postgres://shop:Zq8rT2vLw9@localhost:5432/shop';")}`,
    delivers: [ADD, 'src/crème [1]*.bin', 'src/db.js'],
    runs: ONE,
  },
  {
    id: 'fix-through-a-build',
    project: 'monorepo',
    worker: `(cd lib && ${FIX})\nsh build.sh`,
    delivers: ['lib/src/add.js'],
    runs: ONE,
    reason: / 2 tests passed\. Passed by exit status alone, which is weaker: lint\./,
  },
];
