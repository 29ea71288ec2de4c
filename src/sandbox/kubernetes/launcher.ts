import type { V1Pod } from '@kubernetes/client-node';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import { checkSandboxId } from '../container/names.js';
import { programFiles } from '../container/programs.js';
import type { Provision } from '../container/provision.js';
import type { DriverPlace, OpenRequest, Sandbox } from '../sandbox.js';
import type { ArchiveStore } from './archive-store.js';
import { Cluster } from './cluster.js';
import { annotationOf, type Component, nameOf, selectorFor } from './labels.js';
import { Pod } from './pod.js';
import { type PodPlan, podSpec } from './pod-spec.js';
import { PodSandbox } from './sandbox.js';
import { Sidecar } from './sidecar.js';

export interface Launched {
  sandbox: Sandbox;
  /** As it was when its containers had started. */
  started: V1Pod;
}

function usableConfig(config: SandboxConfig): PodPlan['config'] {
  if (!config.image) {
    throw new EnvironmentError('The kubernetes driver has no default image.', {
      fix: 'Build sandbox/Dockerfile, put it where the nodes can pull it, and set sandbox.image in relay.yaml.',
    });
  }
  if (config.mounts.length > 0) {
    throw new EnvironmentError("A pod cannot mount the daemon's folders.", {
      fix: 'Put their content in the image, and take sandbox.mounts out of relay.yaml.',
    });
  }
  return { ...config, image: config.image };
}

/** Turns pods, new or found, into sandboxes. It asks nothing about the cluster's network. */
export class Launcher {
  readonly opened = new Set<Sandbox>();
  #cluster: Cluster | undefined;

  constructor(
    private readonly config: SandboxConfig,
    private readonly place: DriverPlace,
    private readonly archives: ArchiveStore,
  ) {}

  get cluster(): Cluster {
    this.#cluster ??= new Cluster(this.config.kubernetes);
    return this.#cluster;
  }

  /** The owner may have mended the kubeconfig. */
  reloadKubeconfig(): void {
    this.#cluster = undefined;
  }

  pods(id?: string): Promise<V1Pod[]> {
    return this.cluster.list(selectorFor(this.place.homeId, id));
  }

  async launch(request: OpenRequest, component: Component, room: PodPlan['room'] = 'full'): Promise<Launched> {
    const { cluster, archives, place } = this;
    const config = usableConfig(this.config);
    const programs = await programFiles(request.programs ?? {}, place.secluded);
    const layer = request.layer && (await archives.take(request.layer.key));
    for (const old of await this.pods(checkSandboxId(request.id))) await new Pod(cluster, nameOf(old)).end();

    const diskBytes = config.diskBytes + (layer?.unpackedBytes ?? 0);
    const created = await cluster.create(
      podSpec({ config, homeId: place.homeId, request, component, room, diskBytes }),
    );
    const pod = new Pod(cluster, nameOf(created));
    let sandbox: PodSandbox | undefined;
    try {
      const started = await pod.running('fresh', request.signal);
      sandbox = await this.#attach(pod, programs, diskBytes, 'fresh');
      if (layer) await sandbox.load(layer);
      await cluster.annotate(pod.name, 'loaded', 'true');
      return { sandbox, started };
    } catch (error) {
      await (sandbox ? sandbox.destroy() : pod.delete()).catch(() => undefined);
      throw error;
    }
  }

  async takeOver(found: V1Pod, { holder, programs = {} }: OpenRequest): Promise<Sandbox> {
    const pod = new Pod(this.cluster, nameOf(found));
    await this.cluster.annotate(pod.name, 'holder', holder);
    await pod.running('used');
    const files = await programFiles(programs, this.place.secluded);
    return this.#attach(pod, files, Number(annotationOf(found, 'diskBytes')), 'used');
  }

  async #attach(pod: Pod, programs: Provision[], diskBytes: number, age: 'fresh' | 'used'): Promise<PodSandbox> {
    const { archives, config } = this;
    const sidecar = new Sidecar(pod, archives);
    await sidecar.provide(programs, age);
    return new PodSandbox({ pod, sidecar, archives, config, diskBytes }).start(this.opened);
  }
}
