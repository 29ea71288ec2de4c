import type { JunitCase } from '../reports/junit.js';
import { junitReader, plainCase } from '../reports/readers.js';
import { type Reader, SEPARATOR, type TestCase } from '../reports/report.js';

/** What `toString` gives for a lambda, a proxy and a plain object, all of which name parameterised tests. */
const IDENTITIES: [RegExp, string][] = [
  [/\$\$Lambda(?:\$\d+)?\/(?:0x[0-9a-f]+|\d+)/g, '$$$$Lambda'],
  [/\$(Proxy|MockitoMock\$)\w+/g, '$$$1'],
  [/(?<=[\w;$])@[0-9a-f]{5,8}\b/g, '@…'],
];
/** Surefire leaves a class's own failure unnamed or, in some versions, names it after the class or as Gradle does. */
const CLASS_FAILURE =
  /^(?:|initializationError|executionError|classMethod|failed to execute tests|<(?:before|after)All>)$/;
/** TestNG reports a failed hook under its method's name, so only the stack tells it from a test. */
const TESTNG_HOOK = /\borg\.testng\.[\w.]+\.invokeConfiguration/;

function toCase(element: JunitCase): TestCase {
  const { classname, failure = '' } = element;
  const name = IDENTITIES.reduce((text, [pattern, fixed]) => text.replace(pattern, fixed), element.name);
  const one = plainCase({ ...element, name });
  if (one.status !== 'failed') return one;
  if (name === '[build failed]') return { ...one, standIn: 'load' };
  if (name === '[tests cut short]') return { ...one, standIn: 'error' };
  return CLASS_FAILURE.test(name) || name === classname || TESTNG_HOOK.test(failure)
    ? { ...one, standIn: 'hook' }
    : one;
}

/** Reads the JUnit of Surefire and Gradle. A test that passed when it was rerun holds no `failure`, and so has passed. */
export const readJvmReport: Reader = async (text, quota, format) => {
  const report = await junitReader({ toCase })(text, quota, format);
  const classOf = ({ id }: TestCase): string => id.split(SEPARATOR, 1)[0] as string;
  const started = new Set(report.cases.filter(({ standIn, status }) => !standIn && status !== 'skipped').map(classOf));
  for (const one of report.cases) if (one.standIn === 'hook' && !started.has(classOf(one))) one.isSetUp = true;
  return report;
};
