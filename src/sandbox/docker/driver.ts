import { existsSync } from 'node:fs';
import { lstat, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ownIdentity } from '../../host/process-identity.js';
import type { SandboxConfig } from '../../model/config.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { sha256 } from '../../model/digest.js';
import { messageOf } from '../../model/errors.js';
import type { DockerWorkspace, SandboxFacts } from '../../model/formats.js';
import { LayerStore } from '../container/layers.js';
import { checkImage, containerFacts, diagnoseWith, probeId } from '../container/probe.js';
import { LostLayer } from '../lost-layer.js';
import type { DriverPlace, FoundLayer, OpenRequest, Sandbox, SandboxDriver, SandboxLabel } from '../sandbox.js';
import { INSIDE } from '../sandbox.js';
import { type Abilities, claimedAbilities } from './abilities.js';
import { Engine } from './engine.js';
import { findImage, type Image } from './image.js';
import { LABEL, labelsFor } from './labels.js';
import { DockerSandbox } from './sandbox.js';
import { DockerStorage } from './storage.js';
import { ToolMounts } from './tool-mounts.js';
import { makeOpenFolder, TREE, treeIn, Workspaces } from './workspaces.js';

const EMPTY_LAYER = sha256('');

interface Platform {
  image: Image;
  abilities: Abilities;
}

interface Probed extends Platform {
  /** The sandbox's UID as the host sees it, which under a rootless engine is one of its user's subordinate IDs. */
  uid: number;
}

class DockerDriver implements SandboxDriver {
  readonly #engine = new Engine();
  readonly #dir: string;
  readonly #storage: DockerStorage;
  readonly #layers: LayerStore;
  readonly #workspaces: Workspaces;
  readonly #tools: ToolMounts;
  readonly #opened = new Set<Sandbox>();
  #finding: Promise<Image> | undefined;
  #probed: { digest: string; found: Promise<Probed> } | undefined;

  constructor(
    private readonly config: SandboxConfig,
    private readonly place: DriverPlace,
  ) {
    this.#dir = join(place.stateDir, 'docker');
    this.#storage = new DockerStorage(this.#engine, this.#dir, place.homeId, () => this.#image());
    this.#layers = new LayerStore(join(this.#dir, 'layers'), TREE, (folder) => this.#storage.discard(folder));
    this.#workspaces = new Workspaces(join(this.#dir, 'workspaces'));
    this.#tools = new ToolMounts(join(this.#dir, 'tools'), config.mounts, place.secluded);
  }

  async facts(): Promise<SandboxFacts> {
    const { image, abilities, uid } = await this.#platform();
    const found = { driver: 'docker', toolchain: { image: image.digest }, copy_on_write: abilities.overlay } as const;
    return { ...containerFacts(this.config, found, abilities.enforcement), uid };
  }

  diagnose(): Promise<Diagnosis[]> {
    this.#probed = undefined;
    return diagnoseWith(() => this.facts());
  }

  findLayer(key: string): Promise<FoundLayer | undefined> {
    return this.#layers.find(key);
  }

  async open(request: OpenRequest): Promise<Sandbox> {
    return this.#create(request, await this.#platform());
  }

  async adopt(request: OpenRequest): Promise<Sandbox | undefined> {
    const record = await this.#workspaces.read(request.id);
    const top = record?.below[0];
    if (!record || (top && !(await this.#layers.find(top)))) return undefined;
    await this.#stop(request.id);
    const platform = await this.#platform();
    if (top && !platform.abilities.overlay) return undefined;
    return this.#start({ ...record, holder: request.holder }, request, platform);
  }

  async reap(verdict: (label: SandboxLabel) => 'leave' | 'stop' | 'destroy'): Promise<SandboxLabel[]> {
    await this.#storage.sweep();
    const containers = await this.#engine.list(labelsFor(this.place.homeId));
    const holders = new Map(containers.map(({ Labels }) => [Labels[LABEL.id], Labels[LABEL.holder] ?? '']));
    for (const { id, holder } of await this.#workspaces.list()) holders.set(id, holder);
    const reaped: SandboxLabel[] = [];
    for (const [id, holder] of holders) {
      const fate = id === undefined ? 'leave' : verdict({ id, holder });
      if (id === undefined || fate === 'leave') continue;
      await (fate === 'stop' ? this.#stop(id) : this.#destroy(id));
      reaped.push({ id, holder });
    }
    return reaped;
  }

  async collectLayers(maxBytes: number): Promise<number> {
    const inUse = (await this.#workspaces.list()).flatMap(({ below }) => below);
    return this.#layers.collect(maxBytes, inUse).finally(() => this.#storage.dropVolumes());
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#opened].map((sandbox) => sandbox.release()));
    await this.#storage.sweep();
    await this.#storage.dropVolumes();
  }

  #image(): Promise<Image> {
    this.#finding ??= findImage(this.#engine, this.config.image).finally(() => {
      this.#finding = undefined;
    });
    return this.#finding;
  }

  /** Asks the engine each time, so that an engine that is down or a tag that has moved is noticed. */
  async #platform(): Promise<Probed> {
    const image = await this.#image();
    if (this.#probed?.digest !== image.digest) {
      this.#probed = { digest: image.digest, found: this.#probe(image) };
      this.#probed.found.catch(() => {
        this.#probed = undefined;
      });
    }
    return { ...(await this.#probed.found), image };
  }

  async #probe(image: Image): Promise<Probed> {
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    const label = { id: probeId(), holder: ownIdentity() };
    if (!(await this.#layers.find(EMPTY_LAYER))) {
      const draft = this.#workspaces.folder(label.id);
      await makeOpenFolder(treeIn(draft));
      await this.#layers.add(EMPTY_LAYER, draft, { bytes: 0, below: [] });
    }
    const abilities = await claimedAbilities(this.#engine, this.config);
    const sandbox = await this.#create({ ...label, layer: { key: EMPTY_LAYER } }, { image, abilities }).catch(
      (error) => {
        if (!/mount local volume/.test(messageOf(error))) throw error;
        abilities.overlay = false;
        return this.#create(label, { image, abilities });
      },
    );
    try {
      await checkImage(sandbox, image.name);
      const { uid } = await lstat(join(treeIn(this.#workspaces.folder(label.id)), basename(INSIDE.repo)));
      return { image, abilities, uid };
    } finally {
      await sandbox.destroy();
    }
  }

  async #create(request: OpenRequest, platform: Platform): Promise<Sandbox> {
    const { id, holder, layer } = request;
    const folder = this.#workspaces.folder(id);
    if (existsSync(folder)) await this.#destroy(id);
    try {
      await makeOpenFolder(treeIn(folder));
      const record: DockerWorkspace = { version: 1, id, holder, below: [], copied_bytes: 0 };
      if (layer) {
        const { below, bytes } = await this.#layers.require(layer.key);
        if (platform.abilities.overlay) {
          record.below = [layer.key, ...below];
        } else if (below.length > 0) {
          // An engine that mounts overlays made it, and it holds only what differs from those below.
          await this.#storage.discard(this.#layers.folder(layer.key));
          throw new LostLayer();
        } else {
          await this.#storage.copy(treeIn(this.#layers.folder(layer.key)), treeIn(folder));
          record.copied_bytes = bytes;
        }
      }
      return await this.#start(record, request, platform);
    } catch (error) {
      await this.#storage.discard(folder);
      throw error;
    }
  }

  async #start(record: DockerWorkspace, { programs = {} }: OpenRequest, platform: Platform): Promise<Sandbox> {
    await this.#workspaces.write(record);
    const sandbox = new DockerSandbox({
      ...platform,
      engine: this.#engine,
      storage: this.#storage,
      layers: this.#layers,
      config: this.config,
      homeId: this.place.homeId,
      record,
      folder: this.#workspaces.folder(record.id),
      mounts: await this.#tools.mounts(programs),
    });
    return sandbox.start(this.#opened);
  }

  async #stop(id: string): Promise<void> {
    const containers = await this.#engine.list({ ...labelsFor(this.place.homeId), [LABEL.id]: id });
    await Promise.all(containers.map(({ Id }) => this.#engine.remove(Id)));
  }

  async #destroy(id: string): Promise<void> {
    await this.#stop(id);
    await this.#storage.discard(this.#workspaces.folder(id));
  }
}

export async function openDockerDriver(config: SandboxConfig, place: DriverPlace): Promise<SandboxDriver> {
  return new DockerDriver(config, place);
}
