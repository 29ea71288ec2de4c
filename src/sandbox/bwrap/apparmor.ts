import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * AppArmor goes by a program's path. Relay's profile grants user namespaces to its own copy of `unshare` alone. Ubuntu's
 * `bwrap-userns-restrict` denies every capability to what /usr/bin/bwrap starts, even those that it takes to change to
 * the sandbox's UID, and does not cover a copy. Whoever administers the host makes the copies, never Relay.
 */
const OWN_COPIES = '/usr/local/libexec/relay';
const COPIED = ['unshare', 'bwrap'] as const;
type Copied = (typeof COPIED)[number];

const PROFILE = `abi <abi/4.0>,
include <tunables/global>
profile relay-unshare ${OWN_COPIES}/unshare flags=(unconfined) {
  userns,
}`;

export const ALLOW_USER_NAMESPACES = [
  ...COPIED.map(copyCommand),
  "sudo tee /etc/apparmor.d/relay-unshare <<'PROFILE'",
  PROFILE,
  'PROFILE',
  'sudo apparmor_parser -r /etc/apparmor.d/relay-unshare',
].join('\n');

export function copyCommand(name: Copied): string {
  return `sudo install -D -m 750 -g "$(id -g)" /usr/bin/${name} ${OWN_COPIES}/${name}`;
}

/** Relay's own copy where this user has one, else the name to look up. */
export function ownCopyOr(name: Copied, folder = OWN_COPIES): string {
  try {
    accessSync(join(folder, name), constants.X_OK);
    return join(folder, name);
  } catch {
    return name;
  }
}

/** The system's updates do not reach a copy. */
export function outdatedCopies(folder = OWN_COPIES): Copied[] {
  return COPIED.filter((name) => {
    const [copy, original] = [ownCopyOr(name, folder), `/usr/bin/${name}`];
    return copy !== name && existsSync(original) && !readFileSync(copy).equals(readFileSync(original));
  });
}
