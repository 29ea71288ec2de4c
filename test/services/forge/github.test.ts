import { FULL } from '../../support/sample.js';
import { githubSite } from './github-site.js';
import { afterPassSuite, forgeSuite, historySuite } from './suite.js';

forgeSuite(githubSite);
historySuite(githubSite);
if (FULL) afterPassSuite(githubSite);
