import { githubSite } from './github-site.js';
import { forgeSuite } from './suite.js';

forgeSuite(githubSite);
