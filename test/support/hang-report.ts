import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../src/model/text.js';
import { ownFolders } from './temp.js';

const LAST_ENTRIES = 4;

/** The test's living processes, as they are at the call, and the end of their journals. */
export async function hangReport(): Promise<string> {
  const alive = ownProcesses();
  const homes = new Set(alive.flatMap(({ home }) => home ?? []));
  const journals = await Promise.all([...homes].map((home) => lastEntries(home).catch(String)));
  return [`${alive.length} processes were alive:`, ...alive.map(describe), ...journals].join('\n');
}

type Process = ReturnType<typeof readProcess>;

/** Empty for a process that has just ended, or is another user's. */
function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}

function readProcess(pid: string) {
  const read = (file: string) => orEmpty(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'));
  const status = read('status');
  return {
    pid,
    parent: /^PPid:\t(\d+)/m.exec(status)?.[1],
    state: `${/^State:\t(\w)/m.exec(status)?.[1]} in ${read('wchan')}`,
    command: read('cmdline').replaceAll('\0', ' '),
    folder: orEmpty(() => readlinkSync(`/proc/${pid}/cwd`)),
    home: /(?:^|\0)RELAY_HOME=([^\0]+)/.exec(read('environ'))?.[1],
  };
}

/** This process's children, the orphans that work in its folders, and all below either. */
function ownProcesses(): Process[] {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map(readProcess);
  const own = new Set(
    all.filter(
      ({ parent, folder, command }) =>
        parent === String(process.pid) || ownFolders().some((dir) => `${folder} ${command}`.includes(dir)),
    ),
  );
  for (const { pid } of own) for (const one of all) if (one.parent === pid) own.add(one);
  return [...own];
}

function describe({ pid, parent, state, command }: Process): string {
  return `${pid} under ${parent}, ${state}: ${oneLine(command.replace(/ -c core\.\S+/g, ''), 200)}`;
}

async function lastEntries(home: string): Promise<string> {
  const { openStore } = await import('../../src/store/store.js');
  const store = openStore(join(home, 'relay.db'));
  try {
    const lines = store
      .entries({ after: store.head().seq - LAST_ENTRIES })
      .map(({ at, subject, type, data }) => oneLine(`${at} ${subject} ${type} ${JSON.stringify(data)}`, 200));
    return [`At ${new Date().toISOString()}, the journal of ${home} ends:`, ...lines].join('\n');
  } finally {
    store.close();
  }
}
