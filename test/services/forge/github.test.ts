import { githubSite } from './github-site.js';
import { forgeSuite, historySuite } from './suite.js';

forgeSuite(githubSite);
historySuite(githubSite);
