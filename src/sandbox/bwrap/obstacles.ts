import { installAdvice } from '../../host/install-advice.js';
import { ALLOW_USER_NAMESPACES, copyCommand } from './apparmor.js';
import { SANDBOX_ID } from './root-helper.js';

/** The programs that the driver runs. */
export const PROGRAMS = ['bwrap', 'unshare', 'setpriv', 'prlimit', 'mount', 'perl', 'newuidmap'];

/** What can be read from a host without starting a sandbox. */
export interface HostSigns {
  uid: number;
  user: string;
  missing: string[];
  subuid: string;
  subgid: string;
  apparmorOn: boolean;
  apparmorRestricts: boolean;
  unprivilegedCloneOff: boolean;
  noUserNamespaces: boolean;
}

interface Obstacle {
  message: string;
  fix: string;
}

const RANGE = 65_536;
const OR_DOCKER = 'Or set `sandbox: { driver: docker }` in relay.yaml.';

/** The likeliest cause of a sandbox's failure to start, with what mends it. */
export function obstacleIn(signs: HostSigns, failure: string): Obstacle {
  const missing = signs.missing.filter((name) => signs.uid !== 0 || name !== 'newuidmap');
  if (missing.length > 0) {
    const message = `The bwrap sandbox needs programs that are not installed: ${missing.join(', ')}.`;
    return { message, fix: installAdvice(missing) };
  }
  if (/ENOSPC|EDQUOT|No space left on device/.test(failure) && !signs.noUserNamespaces) {
    return { message: `No sandbox can be started: ${failure}`, fix: "Free some space on the disk of Relay's home." };
  }
  if (signs.apparmorOn && /setpriv: .*Operation not permitted/.test(failure)) {
    return {
      message: `AppArmor's bwrap-userns-restrict profile keeps a sandbox from changing to its own UID: ${failure}`,
      fix: `Give Relay a copy of bwrap, which only your group can run:\n${copyCommand('bwrap')}\n${OR_DOCKER}`,
    };
  }
  return (
    (signs.uid === 0 ? undefined : ordinaryObstacle(signs, failure)) ?? {
      message: `No sandbox can be started: ${failure}`,
      fix: `bubblewrap needs to make namespaces and mounts, which most containers forbid: run Relay on the host. ${OR_DOCKER}`,
    }
  );
}

function ordinaryObstacle(signs: HostSigns, failure: string): Obstacle | undefined {
  const ranges = [signs.subuid, signs.subgid].map((text) => text.split('\n').map((line) => line.trim().split(':')));
  // `unshare --map-auto` takes an account's first range.
  const counts = ranges.map((lines) =>
    Number(lines.find(([who]) => who === signs.user || who === `${signs.uid}`)?.[2]),
  );
  if (counts.some((count) => count <= SANDBOX_ID)) {
    return {
      message: `The first range of ${signs.user} in /etc/subuid or /etc/subgid is too small for a sandbox's UID.`,
      fix: `Make it ${RANGE} long in both files. ${OR_DOCKER}`,
    };
  }
  if (counts.some(Number.isNaN)) {
    const first = ranges
      .flat()
      .reduce((end, [, start, count]) => Math.max(end, Number(start) + Number(count) || 0), 100_000);
    const range = `${first}-${first + RANGE - 1}`;
    return {
      message: `${signs.user} has no subordinate UIDs, so a sandbox cannot run under another UID.`,
      fix: `sudo usermod --add-subuids ${range} --add-subgids ${range} ${signs.user}`,
    };
  }
  if (failure.includes('unrecognized option')) {
    return {
      message: `util-linux is older than 2.38, or bubblewrap than 0.5: ${failure}`,
      fix: `Upgrade it. ${OR_DOCKER}`,
    };
  }
  if (signs.noUserNamespaces || signs.unprivilegedCloneOff) {
    const setting = signs.noUserNamespaces ? 'user.max_user_namespaces=15000' : 'kernel.unprivileged_userns_clone=1';
    return { message: 'User namespaces are turned off on this host.', fix: `sudo sysctl -w ${setting}\n${OR_DOCKER}` };
  }
  if (!signs.apparmorRestricts) return undefined;
  return {
    message: `AppArmor restricts user namespaces on this host, so no sandbox can be started: ${failure}`,
    fix: `Allow them to one copy of unshare, which only your group can run:\n${ALLOW_USER_NAMESPACES}\n${OR_DOCKER}`,
  };
}
