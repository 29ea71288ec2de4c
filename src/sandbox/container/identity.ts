import { INSIDE } from '../sandbox.js';

/** Above the accounts that systems hand out, and below the subordinate ranges. */
export const SANDBOX_UID = 61000;

export const PASSWD = `root:x:0:0:root:/root:/bin/sh\nrelay:x:${SANDBOX_UID}:${SANDBOX_UID}:Relay:${INSIDE.home}:/bin/sh\n`;
export const GROUP = `root:x:0:\nrelay:x:${SANDBOX_UID}:\n`;
