import { FULL } from '../../support/sample.js';
import { giteaSite } from './gitea-site.js';
import { afterPassSuite, forgeSuite, historySuite } from './suite.js';

forgeSuite(giteaSite);
if (FULL) historySuite(giteaSite);
afterPassSuite(giteaSite);
