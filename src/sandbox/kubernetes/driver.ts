import { join } from 'node:path';
import { ownIdentity } from '../../host/process-identity.js';
import type { SandboxConfig } from '../../model/config.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { EnvironmentError } from '../../model/errors.js';
import type { SandboxFacts } from '../../model/formats.js';
import { checkImage, containerFacts, diagnoseWith, isProbe, probeId } from '../container/probe.js';
import type { DriverPlace, FoundLayer, OpenRequest, Sandbox, SandboxDriver, SandboxLabel } from '../sandbox.js';
import { ArchiveStore } from './archive-store.js';
import { annotationOf, nameOf } from './labels.js';
import { type Launched, Launcher } from './launcher.js';
import { type Prober, requireIsolation } from './network-probe.js';
import { Pod } from './pod.js';
import { digestOf, fateOf } from './pod-status.js';

/** A policy can be deleted while the daemon runs, so a probe counts only for this long. */
const PROBE_VALID_MS = 10 * 60_000;

function prober({ sandbox, started }: Launched): Prober {
  const address = started.status?.podIP;
  if (!address) throw new EnvironmentError(`The pod ${nameOf(started)} has no address to probe.`);
  return { runner: sandbox, address };
}

class KubernetesDriver implements SandboxDriver {
  readonly #archives: ArchiveStore;
  readonly #launcher: Launcher;
  #probed: { at: number; digest: Promise<string> } | undefined;

  constructor(
    private readonly config: SandboxConfig,
    place: DriverPlace,
  ) {
    this.#archives = new ArchiveStore(join(place.stateDir, 'kubernetes'));
    this.#launcher = new Launcher(config, place, this.#archives);
  }

  async facts(): Promise<SandboxFacts> {
    const found = {
      driver: 'kubernetes',
      toolchain: { image: await this.#probedDigest() },
      copy_on_write: false,
    } as const;
    return containerFacts(this.config, found, { memory: 'kernel', cpus: 'kernel', pids: 'polled', disk: 'polled' });
  }

  diagnose(): Promise<Diagnosis[]> {
    this.#probed = undefined;
    this.#launcher.reloadKubeconfig();
    return diagnoseWith(() => this.facts());
  }

  findLayer(key: string): Promise<FoundLayer | undefined> {
    return this.#archives.layers.find(key);
  }

  async open(request: OpenRequest): Promise<Sandbox> {
    const digest = await this.#probedDigest();
    const { sandbox, started } = await this.#launcher.launch(request, 'sandbox');
    if (digestOf(started) === digest) return sandbox;
    this.#probed = undefined;
    await sandbox.destroy();
    const found = `${this.config.image} is ${digestOf(started)} on the node ${started.spec?.nodeName}`;
    throw new EnvironmentError(`The image ${found}, and Relay recorded ${digest}.`, {
      fix: 'Name the image by its digest in relay.yaml.',
    });
  }

  async adopt(request: OpenRequest): Promise<Sandbox | undefined> {
    const pods = await this.#launcher.pods(request.id);
    const found = pods.find((pod) => annotationOf(pod, 'loaded') && !fateOf(nameOf(pod), pod));
    if (!found || digestOf(found) !== (await this.#probedDigest())) return undefined;
    return this.#launcher.takeOver(found, request);
  }

  async reap(verdict: (label: SandboxLabel) => 'leave' | 'stop' | 'destroy'): Promise<SandboxLabel[]> {
    await this.#archives.removeOrphanedDrafts((holder) => verdict({ id: 'draft', holder }) !== 'leave');
    const reaped: SandboxLabel[] = [];
    for (const found of await this.#launcher.pods()) {
      const label = { id: annotationOf(found, 'id'), holder: annotationOf(found, 'holder') };
      const age = Date.now() - Number(found.metadata?.creationTimestamp);
      // A probe's pod whose deletion failed has a living holder, who has forgotten it.
      const fate = isProbe(label.id) && age > 2 * PROBE_VALID_MS ? 'destroy' : verdict(label);
      if (fate === 'leave') continue;
      const pod = new Pod(this.#launcher.cluster, nameOf(found));
      await (fate === 'stop' ? pod.stopProcesses() : pod.end());
      reaped.push(label);
    }
    return reaped;
  }

  async collectLayers(maxBytes: number): Promise<number> {
    const inUse = (await this.#launcher.pods()).map((pod) => annotationOf(pod, 'layer'));
    return this.#archives.layers.collect(maxBytes, inUse);
  }

  async close(): Promise<void> {
    await this.#probed?.digest.catch(() => undefined);
    await Promise.allSettled([...this.#launcher.opened].map((sandbox) => sandbox.release()));
  }

  /** The image's digest, once the cluster has shown that it isolates sandboxes. */
  #probedDigest(): Promise<string> {
    if (!this.#probed || Date.now() - this.#probed.at > PROBE_VALID_MS) {
      this.#probed = { at: Date.now(), digest: this.#probe() };
      this.#probed.digest.catch(() => {
        this.#probed = undefined;
      });
    }
    return this.#probed.digest;
  }

  async #probe(): Promise<string> {
    const launcher = this.#launcher;
    // The probe also shows that a sandbox fits. But pods kept for resuming may fill the cluster, and they wait for it.
    const kept = launcher.opened.size === 0 && (await launcher.pods()).some((pod) => !isProbe(annotationOf(pod, 'id')));
    const launches = [
      launcher.launch({ id: probeId(), holder: ownIdentity() }, 'sandbox', kept ? 'token' : 'full'),
      launcher.launch({ id: probeId(), holder: ownIdentity() }, 'witness', 'token'),
    ] as const;
    try {
      const [isolated, witness] = await Promise.all(launches);
      await requireIsolation(prober(isolated), prober(witness), launcher.cluster.namespace);
      await checkImage(isolated.sandbox, this.config.image ?? '');
      return digestOf(isolated.started);
    } finally {
      await Promise.allSettled(launches.map(async (launch) => (await launch).sandbox.destroy()));
    }
  }
}

export async function openKubernetesDriver(config: SandboxConfig, place: DriverPlace): Promise<SandboxDriver> {
  return new KubernetesDriver(config, place);
}
