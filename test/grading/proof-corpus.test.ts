import { javascript } from '../support/corpus/languages.js';
import { describeProofCorpus } from '../support/corpus.js';

describeProofCorpus('node:test', javascript('node'));
