import { execFileSync } from 'node:child_process';
import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { environmentDifferences } from '../../../src/audit/compare.js';
import { applySandbox } from '../../../src/config/sections.js';
import { flagPlace } from '../../../src/config/typed/read.js';
import { openBwrapDriver } from '../../../src/sandbox/bwrap/driver.js';
import { syscallFilter } from '../../../src/sandbox/bwrap/syscall-filter.js';
import { ABIS, CLONE3, INSPECTED, REFUSED } from '../../../src/sandbox/bwrap/syscalls.js';
import { needsUserNamespaces } from '../../../src/sandbox/user-namespaces.js';
import { capture, rigsFor, sh } from '../rig.js';

const rigWith = rigsFor(openBwrapDriver);
const { EPERM, ENOSYS } = constants.errno;
const here = (call) => call[ABIS[process.arch].column];
const configured = (section) => applySandbox(section, flagPlace('sandbox'), '/');

/** Prints each call's error number. The arguments are invalid or harmless, so none changes anything. */
const calling = (...calls: number[][]) =>
  `perl -e '${calls.map((call) => `print syscall(${call}, 0, 0, 0) < 0 ? $! + 0 : 0, " ";`).join('')}'`;
const RISKY = calling(
  [here(REFUSED.keyctl), -1],
  [here(REFUSED.bpf), -1],
  [here(REFUSED.kcmp), -1],
  [here(INSPECTED.socket), 40, -1],
  [here(INSPECTED.personality), 0x400000],
);
const NESTED = ['unshare --user --map-root-user --mount mount -t tmpfs none /tmp', 'bwrap --ro-bind / / true'];

test('calls that reach the kernel outside are refused in a sandbox, with user namespaces or without', async () => {
  const outside = execFileSync('sh', ['-c', RISKY], { encoding: 'utf8' }).trim().split(' ');
  // Some kernels keep bpf from ordinary users themselves.
  expect(outside.toSpliced(1, 1)).not.toContain(`${EPERM}`);
  for (const userNamespaces of [undefined, true] as const) {
    const sandbox = await (await rigWith({ userNamespaces })).open();
    expect((await sh(sandbox, RISKY)).split(' ')).toEqual(outside.map(() => `${EPERM}`));
    expect(await sh(sandbox, calling([here(INSPECTED.socket), 1, 1], [here(INSPECTED.personality), 0x40000]))).toBe(
      '0 0',
    );
  }
});

test('only the setting allows a user namespace, the facts say so, and the refusal is recognised', async () => {
  const [strict, open] = [await rigWith(), await rigWith(configured({ user_namespaces: true }))];
  const [without, withIt] = [await strict.open(), await open.open()];
  for (const command of NESTED) {
    expect(await capture(withIt, command)).toMatchObject({ exitCode: 0, stderr: '' });
    const { exitCode, stderr } = await capture(without, command);
    expect([exitCode, needsUserNamespaces(stderr)], stderr).toEqual([1, true]);
  }
  // With CLONE_FS beside CLONE_NEWUSER, the kernel itself would answer EINVAL.
  const cloning = calling([here(INSPECTED.clone), 0x10000200], [here(CLONE3), 0]);
  expect([await sh(withIt, cloning), await sh(without, cloning)]).toEqual(['22 22', `${EPERM} ${ENOSYS}`]);

  const other = await capture(without, 'chown 0 /tmp; unshare --no-such-flag');
  expect([other.stderr, needsUserNamespaces(other.stderr)]).toEqual([expect.stringContaining('not permitted'), false]);

  const [now, allowed] = [await strict.driver.facts(), await open.driver.facts()];
  expect(now).toMatchObject({ syscall_filter: true, user_namespaces: false });
  expect(allowed).toMatchObject({ syscall_filter: true, user_namespaces: true });
  const { syscall_filter, user_namespaces, ...older } = now;
  expect(environmentDifferences(older, now)).toEqual([
    { what: 'system-call filter', recorded: 'none', now: "Relay's" },
    { what: 'user namespaces', recorded: 'allowed', now: 'none' },
  ]);
});

test('the setting is refused where it would do nothing', () => {
  expect(() => configured({ driver: 'docker', user_namespaces: true })).toThrow('is for the bwrap driver');
});

/** Runs the program as the kernel would, for the processors and ABIs that this machine is not. */
function verdict(program: Buffer, abi: number, number: number, argument = 0): string {
  let held = 0;
  for (let at = 0; ; at += 8) {
    const [code, operand] = [program.readUInt16LE(at), program.readUInt32LE(at + 4)];
    if (code === 0x06) return { 2147418112: 'allow', 2147483648: 'kill' }[operand] ?? `errno ${operand - 0x50000}`;
    if (code === 0x20) held = { 0: number, 4: abi, 16: argument }[operand];
    else {
      const met = { 21: held === operand, 37: held > operand, 53: held >= operand, 69: held & operand }[code];
      at += 8 * program[at + (met ? 2 : 3)];
    }
  }
}

const [X86_64, I386, AARCH64, ARM] = [0xc000003e, 0x40000003, 0xc00000b7, 0x40000028];
test.each([
  ['x64', 'read', X86_64, 0, 0, 'allow'],
  ['x64', "i386's unshare, which has the number of process_vm_readv", I386, 310, 0, 'kill'],
  ['x64', "x32's unshare", X86_64, 0x40000000 + 272, 0, `errno ${ENOSYS}`],
  ['x64', 'a call that is newer than the list', X86_64, 467, 0, `errno ${ENOSYS}`],
  ['arm64', 'read', AARCH64, 63, 0, 'allow'],
  ['arm64', 'a thread', AARCH64, 220, 0x3d0f00, 'allow'],
  ['arm64', 'clone into a user namespace', AARCH64, 220, 0x10000011, `errno ${EPERM}`],
  ['arm64', 'unshare', AARCH64, 97, 0, `errno ${EPERM}`],
  ['arm64', 'a socket to the hypervisor', AARCH64, 198, 40, `errno ${EPERM}`],
  ['arm64', 'a number that is not assigned', AARCH64, 250, 0, `errno ${ENOSYS}`],
  ['arm64', "32-bit Arm's read", ARM, 3, 0, 'kill'],
])('on %s, %s', (arch, _, abi, number, argument, expected) => {
  expect(verdict(syscallFilter(false, arch), abi, number, argument)).toBe(expected);
});
