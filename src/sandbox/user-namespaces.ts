/** What programs print when the kernel refuses them a user namespace. */
const REFUSALS = [
  // Chromium, and so Electron and Puppeteer: without its set-UID helper, and with one that it cannot use.
  /No usable sandbox!|The SUID sandbox helper binary was found, but|Failed to move to new namespace/,
  /unshare: unshare failed: Operation not permitted/,
  /bwrap: (No permissions to creat(e|ing)( a)? new namespace|Creating new namespace failed)/,
  // Podman and Buildah, then rootless Docker.
  /cannot clone: Operation not permitted/,
  /\[rootlesskit:parent\] error: failed to start the child: .{0,100}operation not permitted/,
  // A program that names the call which failed.
  /\b(unshare|clone) ?\(.{0,100}CLONE_NEWUSER.{0,200}(Operation not permitted|EPERM)/,
];

/** Whether a run's output shows that it failed for want of `sandbox.user_namespaces`. Only a run with it proves that. */
export function needsUserNamespaces(log: string): boolean {
  return REFUSALS.some((refusal) => refusal.test(log));
}
