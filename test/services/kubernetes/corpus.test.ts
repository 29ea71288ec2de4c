import { describeCorpus } from '../../support/corpus.js';
import { kubernetesSetting } from '../support/sandboxes.js';

/** The verdicts are the core tests' business. These cases depend most on what a pod is given and gives back. */
const SAMPLE = ['link-test-folder', 'patch-dependency', 'rewrite-while-running', 'odd-files', 'add-dependency'];

describeCorpus(() => kubernetesSetting(), process.env.RELAY_TEST_FULL ? undefined : SAMPLE);
