import { githubSite } from './github-site.js';
import { intakeSuite } from './intake-suite.js';

intakeSuite(githubSite);
