import { describeCorpus } from '../../support/corpus.js';
import { FULL } from '../../support/sample.js';
import { kubernetesSetting } from '../support/sandboxes.js';

/** The verdicts are the core tests' business. These cases depend most on what a pod is given and gives back. */
const SAMPLE = ['patch-dependency', 'odd-files'];

describeCorpus(() => kubernetesSetting(), FULL ? undefined : SAMPLE);
