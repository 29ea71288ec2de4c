import { junitReader, plainCase } from '../reports/readers.js';
import { scriptNamed, type TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

export const vitest: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'vitest',
  starts: (command) => startedAs(/^vitest$/)(command) && command.words[1] !== 'bench',
  dropped: {
    flags: /^(?:run|watch|dev|-[wu]|--(?:run|watch|ui|update|coverage.*))$/,
    valued: /^--(?:reporter|outputFile.*|bail)$/,
  },
  package: 'vitest',
  settings: /^vitest\.config\./,
  // With CI set, vitest writes no snapshot and refuses `.only`.
  test: (runner = 'vitest') =>
    `${WITH_BINS}CI=true ${runner} --run --reporter=default --reporter=junit --outputFile.junit="$RELAY_REPORT"`,
  report: 'junit',
  readers: [
    junitReader({
      toCase(element): TestCase {
        // A file that cannot load is a case of its own, in a class of the same name.
        const file = element.classname === element.name ? scriptNamed(element.name, true) : undefined;
        return file ? { ...plainCase(element, ''), file } : plainCase(element);
      },
    }),
  ],
};
