import { FULL } from '../../support/sample.js';
import { giteaSite } from './gitea-site.js';
import { forgeSuite, historySuite } from './suite.js';

forgeSuite(giteaSite);
if (FULL) historySuite(giteaSite);
