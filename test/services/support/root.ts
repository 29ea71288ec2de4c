import { execa } from 'execa';

export function asRoot(...command: string[]) {
  const [program, ...args] = process.getuid() === 0 ? command : ['sudo', ...command];
  return execa(program, args);
}
