import { describeCorpus } from '../../support/corpus.js';
import { kubernetesSetting } from '../support/sandboxes.js';

describeCorpus(() => kubernetesSetting());
