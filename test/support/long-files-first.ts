import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Those that wait for the cluster are spread among those that keep a core busy. */
const LONG_SERVICES = [
  'kubernetes/faults',
  'presets/javascript',
  'forge/gitea',
  'kubernetes/conformance',
  'packaging/package',
  'forge/github',
  'packaging/manual',
  'kubernetes/daemon',
  'real/self',
  'agents/faults',
  'kubernetes/manifests',
  'presets/go',
  'agents/review',
  'kubernetes/vendor',
].map((name) => `test/services/${name}.test.ts`);

const LONG_CORE = ['daemon/crash-jobs', 'daemon/crash', 'needs/needs', 'grading/corpus', 'jobs/setbacks'].map(
  (name) => `test/${name}.test.ts`,
);

/** On a fresh checkout vitest starts with the largest files, and some of the smallest would then run last and alone. */
export class LongFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const long = [...LONG_CORE, ...LONG_SERVICES].flatMap((name) =>
      files.filter(({ moduleId }) => moduleId.endsWith(name)),
    );
    return [...long, ...(await super.sort(files)).filter((file) => !long.includes(file))];
  }
}
