import { GO, javascript, PYTHON, RUST } from '../../support/corpus/languages.js';
import { describeProofCorpus } from '../../support/corpus.js';
import { FULL } from '../../support/sample.js';
import { exported } from '../support/environment.js';
import { registrySettings } from '../support/registries.js';
import { serveFolder } from './package-index.js';
import { VERSIONS } from './trial.js';

const withToolchains = (env: () => Promise<object>) => async () => ({
  env: { PATH: exported('RELAY_TEST_TOOLCHAINS', 'toolchains'), ...(await env()) },
});
const index = async () => ({ PIP_INDEX_URL: `${await serveFolder(exported('RELAY_TEST_WHEELS', 'toolchains'))}/` });
/** By default, what depends on the language: its parser, how it fails to load, and its own tricks. */
const sample = (ids: RegExp) => (FULL ? /./ : ids);
const OWN = /comment-alone|only-exists|owners-test|new-function/;

describeProofCorpus('pytest', PYTHON, withToolchains(index), sample(OWN));
describeProofCorpus(
  'go test',
  GO,
  withToolchains(async () => ({ GOPROXY: 'off', GOSUMDB: 'off' })),
  sample(OWN),
);
describeProofCorpus(
  'cargo test',
  RUST,
  withToolchains(async () => ({})),
  sample(OWN),
);
for (const runner of ['vitest', 'jest'] as const) {
  describeProofCorpus(
    runner,
    javascript(runner, VERSIONS[runner]),
    withToolchains(registrySettings),
    sample(/always-equal-owners-test/),
  );
}
