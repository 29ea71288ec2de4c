import { describeCorpus } from '../support/corpus.js';

describeCorpus();
