import { stripVTControlCharacters } from 'node:util';
import { idOf, MAX_DETAIL, type Report, type ReportQuota, stableName, type TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

interface FileResult {
  name: string;
  status: string;
  message: string;
  assertionResults: { fullName: string; status: string; failureMessages?: string[] }[];
}

/** The first line is the folder that it ran in, from which files are named. Jest's own JSON follows. */
function read(text: string, quota: ReportQuota): Report {
  const [folder, json] = [text.slice(0, text.indexOf('\n')), text.slice(text.indexOf('\n'))];
  const failed = (id: string, messages: string[] = []): TestCase => {
    return { id, status: 'failed', detail: stripVTControlCharacters(messages.join('\n')).trim().slice(0, MAX_DETAIL) };
  };
  const casesOf = ({ name, status, message, assertionResults }: FileResult): TestCase[] => {
    const file = stableName(name.replace(`${folder}/`, ''));
    const cases = assertionResults.map(({ fullName, status, failureMessages }): TestCase => {
      const id = idOf(file, fullName);
      return status === 'failed'
        ? failed(id, failureMessages)
        : { id, status: status === 'passed' ? status : 'skipped' };
    });
    // A file that cannot load, or whose `afterAll` throws, fails with no failed test.
    const isBroken = status === 'failed' && cases.every((one) => one.status !== 'failed');
    return isBroken ? [...cases, { ...failed(file, [message]), standIn: 'load' }] : cases;
  };
  let cases: TestCase[];
  try {
    cases = (JSON.parse(json).testResults as FileResult[]).flatMap(casesOf);
  } catch {
    return { cases: [], problem: "is not Jest's JSON" };
  }
  return { cases: cases.map((one) => quota.take(one)) };
}

export const jest: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'jest',
  starts: startedAs(/^(?:jest|(?:react-scripts|react-app-rewired|craco|tsdx|dts|kcd-scripts) test)$/),
  dropped: {
    flags:
      /^(?:-[bou]|--(?:ci|onlyChanged|lastCommit|watch(?:All)?|bail|coverage|collectCoverage|json|updateSnapshot))$/,
    valued: /^--(?:outputFile|shard|changedSince)$/,
    lists: /^--(?:reporters|coverageReporters)$/,
  },
  package: 'jest',
  settings: /^jest\.config\./,
  test: (runner = 'jest') => `${WITH_BINS}json=$(mktemp)
${runner} --ci --watchman=false --json --outputFile="$json"
status=$?
[ ! -s "$json" ] || { pwd -P; cat "$json"; } >"$RELAY_REPORT"
exit $status`,
  report: 'json',
  tests: ['**/{test,spec}.{js,jsx,ts,tsx}'],
  readers: [read],
};
