import { junitReader, plainCase } from '../reports/readers.js';
import { type Reader, SEPARATOR, scriptNamed, type TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

const readCases = junitReader({
  toCase(element): TestCase {
    // A file that cannot load is a case of its own, in a class of the same name.
    const file = element.classname === element.name ? scriptNamed(element.name, true) : undefined;
    return file ? { ...plainCase(element, ''), file } : plainCase(element);
  },
});

/** A failed `beforeAll` or `afterAll` is a case that bears its group's name, and comes after the file's tests. */
const read: Reader = async (...args) => {
  const report = await readCases(...args);
  const hasStarted = new Map<string, boolean>();
  const cases = report.cases.map((one): TestCase => {
    const { id, status, file } = one;
    if (status === 'failed' && !file && hasStarted.has(id))
      return { ...one, standIn: 'hook', ...(!hasStarted.get(id) && { isSetUp: true }) };
    for (let end = id.indexOf(SEPARATOR); end >= 0; end = id.indexOf(SEPARATOR, end + 1))
      hasStarted.set(id.slice(0, end), hasStarted.get(id.slice(0, end)) || status !== 'skipped');
    return one;
  });
  return { ...report, cases };
};

export const vitest: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'vitest',
  starts: (command) => startedAs(/^vitest$/)(command) && command.words[1] !== 'bench',
  dropped: {
    flags: /^(?:run|watch|dev|-[wu]|--(?:run|watch|ui|update|changed|coverage(?:\.(?:enabled|all|clean|100))?))$/,
    valued: /^--(?:reporter|outputFile[\w.]*|bail|shard|coverage\.(?!(?:enabled|all|clean|100)$)[\w.]+)$/,
  },
  package: 'vitest',
  settings: /^vitest\.config\./,
  // With CI set, vitest writes no snapshot and refuses `.only`.
  test: (runner = 'vitest') =>
    `${WITH_BINS}CI=true ${runner} --run --reporter=default --reporter=junit --outputFile.junit="$RELAY_REPORT"`,
  report: 'junit',
  readers: [read],
};
