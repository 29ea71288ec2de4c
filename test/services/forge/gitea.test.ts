import { giteaSite } from './gitea-site.js';
import { forgeSuite } from './suite.js';

forgeSuite(giteaSite);
