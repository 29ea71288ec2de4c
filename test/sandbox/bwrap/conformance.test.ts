import { openBwrapDriver } from '../../../src/sandbox/bwrap/driver.js';
import { conformance } from '../conformance.js';

conformance('bwrap', openBwrapDriver);
conformance('bwrap with no overlay and no control groups', (config, place) =>
  openBwrapDriver(config, place, { overlay: false, cgroups: false }),
);
