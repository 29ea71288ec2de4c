import { giteaSite } from './gitea-site.js';
import { intakeSuite } from './intake-suite.js';

intakeSuite(giteaSite);
