import { conformance } from '../../sandbox/conformance.js';
import { openDocker } from '../support/drivers.js';

conformance('docker', openDocker);
