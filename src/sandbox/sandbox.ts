import type { Duplex, Readable, Writable } from 'node:stream';
import type { Diagnosis } from '../model/diagnosis.js';
import type { SandboxFacts } from '../model/formats.js';
import { REPO_INSIDE } from '../model/repo-inside.js';

/** The same in every sandbox, whatever its driver. */
export const INSIDE = {
  /** The workspace: all that a layer holds and that lasts from one run to the next. */
  workspace: '/relay',
  repo: REPO_INSIDE,
  home: '/relay/home',
  /** A run's `inputs`. */
  input: '/run/relay/in',
  /** Empty when a run starts. Its regular files are the run's `outputs`. */
  output: '/run/relay/out',
  /** The sandbox's `programs`; first on PATH. */
  programs: '/opt/relay/bin',
  /** On the private loopback, while a run has a gateway. */
  gatewayPort: 3128,
} as const;

/** A frozen workspace, with the layers that it was opened on. */
export interface Layer {
  readonly key: string;
}

export interface FoundLayer extends Layer {
  /** Differs once the layer, or one below it, has been made again. */
  readonly fingerprint: string;
}

export interface SandboxLabel {
  /** Unique within the home; letters, digits, `.`, `_` and `-`. */
  id: string;
  /** The process that holds the lease. */
  holder: string;
}

export interface OpenRequest extends SandboxLabel {
  /** With none, the repo and home folders start empty. */
  layer?: Layer;
  /** Agent CLIs to provide, by the name they get inside: a name on the daemon's PATH, or the configured `bin`. */
  programs?: Record<string, string>;
  /** Ends the wait for a sandbox that is slow to start. `open` then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface RunRequest {
  /** Runs under `sh -c`. */
  command: string;
  /** Default: the repo folder. */
  cwd?: string;
  /** Added to PATH, HOME and `sandbox.env`. Nothing is inherited from the daemon. */
  env?: Record<string, string>;
  stdin?: string | Uint8Array | Readable;
  inputs?: Record<string, string | Uint8Array | Readable>;
  /** Written with backpressure and never ended. One stream may serve as both. Default: discarded. */
  stdout?: Writable;
  stderr?: Writable;
  outputs?: {
    /** For all files together. Beyond it, the run is `stopped: 'outputs'`. */
    maxBytes: number;
    /** Called for one file after another, by relative path, once no process is left. Links are left out. */
    receive(name: string, content: Readable): Promise<void>;
  };
  /** Given each connection made to the gateway port. With none, the run has no way out. */
  gateway?: (connection: Duplex) => void;
  /** Ends the run, which then resolves with `stopped: 'aborted'`. */
  signal?: AbortSignal;
}

export interface RunResult {
  /** 128 plus the signal's number where a signal ended it. */
  exitCode: number;
  stopped?: 'aborted' | 'memory' | 'pids' | 'disk' | 'outputs';
}

export interface Runner {
  /**
   * One run at a time, and none of its processes outlives it. Rejects with an EnvironmentError only where the sandbox
   * itself failed. On an overlay, $RELAY_WRITTEN names a read-only view of what was written over the layer.
   */
  run(request: RunRequest): Promise<RunResult>;
  /** CPU time of the current run so far, where it can be known. */
  cpuMs(): Promise<number | undefined>;
}

export interface Sandbox extends Runner {
  /** Between runs: equal stamps mean that nothing was written to the working tree. Undefined where that is not known. */
  stamp?(): string | undefined;
  /** Turns the workspace into a layer, atomically, and ends the sandbox. A whole layer that has the key already wins. */
  freeze(key: string): Promise<Layer>;
  /** Lets go of the sandbox but keeps its workspace for `adopt`. */
  release(): Promise<void>;
  /** Harmless to repeat. Removal may go on in the background until the driver's `close`. */
  destroy(): Promise<void>;
}

export interface SandboxDriver {
  /** Rejects with an EnvironmentError where no sandbox can be had. Cheap to repeat once it has succeeded. */
  facts(): Promise<SandboxFacts>;
  /** Probes afresh each time. */
  diagnose(): Promise<Diagnosis[]>;
  /** Keys are hex digests. A layer is found only while it and those below it are as they were frozen. */
  findLayer(key: string): Promise<FoundLayer | undefined>;
  /** Replaces any sandbox of that id. */
  open(request: OpenRequest): Promise<Sandbox>;
  /** Takes over the workspace of a released sandbox or a dead holder's, with its processes ended. */
  adopt(request: OpenRequest): Promise<Sandbox | undefined>;
  /** Applies a verdict to each of this home's sandboxes. `stop` ends its processes and keeps its workspace. */
  reap(verdict: (label: SandboxLabel) => 'leave' | 'stop' | 'destroy'): Promise<SandboxLabel[]>;
  /** Removes unused layers, least recently used first, until the rest fit. Gives the size of those. */
  collectLayers(maxBytes: number): Promise<number>;
  /** Waits for clean-up. */
  close(): Promise<void>;
}

export interface DriverPlace {
  homeId: string;
  /** A private folder for the driver's own state. */
  stateDir: string;
  /** Host folders that no sandbox may see, wherever they lie: Relay's home and the owner's repository. */
  secluded: string[];
}
