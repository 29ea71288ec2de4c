import { openDockerDriver } from '../../../src/sandbox/docker/driver.js';
import type { OpenDriver } from '../../sandbox/rig.js';
import { dockerSetting } from './sandboxes.js';

export const openDocker: OpenDriver = (config, place) =>
  openDockerDriver({ image: dockerSetting().sandbox.image, ...config, driver: 'docker' }, place);
