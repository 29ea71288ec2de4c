import { constants } from 'node:os';
import { ABIS, CLONE3, FOR_NAMESPACES, INSPECTED, type Numbers, REFUSED } from './syscalls.js';

/** Classic BPF, as seccomp(2) takes it. A jump counts the instructions that it skips. */
type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const [LOAD, EQUALS, ABOVE, AT_LEAST, HAS_ANY_BIT, RETURN] = [0x20, 0x15, 0x25, 0x35, 0x45, 0x06];
/** Offsets in `seccomp_data`. Only the argument's low half is read, since the kernel ignores the rest in these calls. */
const FIELD = { number: 0, abi: 4, firstArgument: 16 };

const ALLOW = answer(0x7fff0000);
const KILL = answer(0x80000000);
const FORBIDDEN = answer(0x50000 + constants.errno.EPERM);
const NO_SUCH_CALL = answer(0x50000 + constants.errno.ENOSYS);

/** The `CLONE_NEW…` flags. */
const NEW_NAMESPACE = 0x7e020000;
/** The kernel's ciphers, and a line to the hypervisor that no network namespace closes. */
const [AF_ALG, AF_VSOCK] = [38, 40];
/** `PER_LINUX32`, `UNAME26` and, beyond Docker, `ADDR_NO_RANDOMIZE`, which debuggers and sanitizers ask for. */
const HARMLESS_PERSONALITIES = 0x8 | 0x20000 | 0x40000;
const QUERY_PERSONALITY = 0xffffffff;

/** The program for bubblewrap's `--seccomp`. Undefined on a processor whose calls Relay does not know. */
export function syscallFilter(userNamespaces: boolean, arch: string = process.arch): Buffer | undefined {
  const abi = ABIS[arch];
  if (!abi) return undefined;
  const on = (call: Numbers, ...steps: Instruction[]): Instruction[] => {
    const number = call[abi.column];
    return number === undefined ? [] : when(EQUALS, number, ...steps);
  };
  const inspect = (call: Numbers, ...checks: Instruction[][]): Instruction[] =>
    on(call, load(FIELD.firstArgument), ...checks.flat(), ALLOW);
  const refuse = (calls: Record<string, Numbers>): Instruction[] =>
    Object.values(calls).flatMap((call) => on(call, FORBIDDEN));
  const noNamespaces = [
    ...inspect(INSPECTED.clone, when(HAS_ANY_BIT, NEW_NAMESPACE, FORBIDDEN)),
    ...on(CLONE3, NO_SUCH_CALL),
    ...refuse(FOR_NAMESPACES),
  ];
  return encode([
    // A 32-bit call has other numbers, so it would pass for a different one. x32's are outside the known ranges.
    ...[load(FIELD.abi), ...unless(EQUALS, abi.audit, KILL), load(FIELD.number)],
    ...inspect(INSPECTED.socket, when(EQUALS, AF_ALG, FORBIDDEN), when(EQUALS, AF_VSOCK, FORBIDDEN)),
    ...inspect(
      INSPECTED.personality,
      when(EQUALS, QUERY_PERSONALITY, ALLOW),
      when(HAS_ANY_BIT, ~HARMLESS_PERSONALITIES, FORBIDDEN),
    ),
    ...(userNamespaces ? [] : noNamespaces),
    ...refuse(REFUSED),
    ...abi.known.flatMap(([first, last]) => when(AT_LEAST, first, ...unless(ABOVE, last, ALLOW))),
    NO_SUCH_CALL,
  ]);
}

function load(field: number): Instruction {
  return [LOAD, 0, 0, field];
}

function answer(action: number): Instruction {
  return [RETURN, 0, 0, action];
}

function when(test: number, operand: number, ...steps: Instruction[]): Instruction[] {
  return [[test, 0, steps.length, operand], ...steps];
}

function unless(test: number, operand: number, ...steps: Instruction[]): Instruction[] {
  return [[test, steps.length, 0, operand], ...steps];
}

function encode(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(operand >>> 0, index * 8 + 4);
  }
  return bytes;
}
