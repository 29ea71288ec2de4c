import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { checkRelativePath } from '../container/names.js';
import { type Provision, TOOLS } from '../container/provision.js';
import { hostNode, LOADER, nodeCommand, RUNTIME, supervisorFiles } from '../container/runtime.js';
import { INSIDE, type RunRequest } from '../sandbox.js';
import { packProvisions } from './archive.js';
import type { ArchiveStore } from './archive-store.js';
import type { Pod } from './pod.js';
import { SIDECAR } from './pod-spec.js';

const empty = (folder: string): string => `find ${folder} -mindepth 1 -delete`;

/** Reads exactly the archive's length, and fails unless what it unpacked has the archive's hash. */
const UNPACK = `sum=$({ head -c "$2" | tee /dev/fd/3 | tar -xpim -C "$1" || echo failed; } 3>&1 | sha256sum)
[ "$sum" = "$3  -" ] || { echo 'the archive did not arrive whole' >&2; exit 1; }`;

/** Where the image has a recent Node, the supervisor runs on that, which spares each pod a copy of the daemon's. */
const BORROW_NODE = `${empty(TOOLS)} && mkdir ${RUNTIME} || exit
node=$(readlink -f "$(command -v node)") &&
  loader=$(LD_TRACE_LOADED_OBJECTS=1 "$node" --version | sed -n 's|^[[:space:]]*\\(/[^ ]*\\) (0x.*|\\1|p') &&
  install -m 111 "$loader" ${LOADER.path} && ln -s "$node" ${RUNTIME}/node &&
  ${nodeCommand('--version').join(' ')} | grep '^v[2-9][0-9]' || ${empty(TOOLS)}`;

/** Fills the folders that a pod's commands may read but not change. */
export class Sidecar {
  #holdsInputs = true;

  constructor(
    private readonly pod: Pod,
    private readonly archives: ArchiveStore,
  ) {}

  async provide(programs: Provision[], age: 'fresh' | 'used'): Promise<void> {
    this.#holdsInputs = age === 'used';
    const version = await this.pod.script("look for the image's Node", SIDECAR, BORROW_NODE);
    const runtime = [...(await supervisorFiles()), ...(version ? [] : await hostNode())];
    const tools = await this.archives.tools([...runtime, ...programs]);
    await this.#send('put its tools', UNPACK, TOOLS, tools, tools.read());
  }

  async stage(inputs: NonNullable<RunRequest['inputs']>): Promise<void> {
    const entries = Object.entries(inputs);
    if (entries.length === 0 && !this.#holdsInputs) return;
    await this.archives.withDraft(async (draft) => {
      const files: Provision[] = [];
      for (const [name, content] of entries) {
        const source = join(draft, String(files.length));
        files.push({ path: join(INSIDE.input, checkRelativePath(name)), source });
        await writeFile(source, content);
      }
      const archive = await packProvisions(join(draft, 'inputs.tar'), INSIDE.input, files);
      this.#holdsInputs = true;
      const script = `${empty('"$1"')} || exit\n${UNPACK}`;
      await this.#send("put a run's inputs", script, INSIDE.input, archive, createReadStream(archive.path));
      this.#holdsInputs = entries.length > 0;
    });
  }

  #send(doing: string, script: string, folder: string, expected: Expected, content: Readable): Promise<string> {
    return this.pod.script(doing, SIDECAR, script, [folder, String(expected.bytes), expected.sha256], content);
  }
}

interface Expected {
  bytes: number;
  sha256: string;
}
