import type { PolicySection, Suite, SuiteSection } from '../model/formats.js';
import type { Folder } from './project/folder.js';
import type { Reader } from './reports/report.js';

export type PresetName = NonNullable<PolicySection['preset']>;

/** Globs that a preset adds to the policy's lists. */
export interface PresetLists {
  setup_inputs: string[];
  build_outputs: string[];
  tests: string[];
  locked: string[];
}

/** A test runner: its preset, and how its report is read. */
export interface TestRunner extends Partial<PresetLists> {
  /** The file of policies/ whose lists it extends. */
  extends: string;
  /** The setup script, around the owner's `install` if there is one. Runners that share an install share this function. */
  setup?(install?: string): string;
  /** Set where setup fills only caches that cannot go stale. */
  setup_derives?: false;
  /** What `runner` is by default. */
  usual?: string;
  /** The test script, around the owner's `runner` if there is one. */
  test?(runner?: string): string;
  /** What `test` writes to $RELAY_REPORT, or else to the files that `reports` names, or else prints. */
  report?: Suite['report'];
  reports?: string[];
  /**
   * Evidence names its reader as `preset@N`, counting from 1, and is read by that one for ever. So a released reader is
   * never changed: a new rule goes into a new one at the end, which new runs use.
   */
  readers: Reader[];
}

/** What a folder's files say about how it is tested. Paths and commands start in that folder. */
export interface Detection {
  /** Its tests, and then its linters. */
  suites: SuiteSection[];
  /** Set for the top of a workspace, which has no tests of its own but installs for its packages. */
  workspace?: Pick<SuiteSection, 'preset' | 'install'>;
  build?: string;
  /** Tests and their settings that the preset's lists may not cover. */
  tests?: string[];
  locked?: string[];
}

/** How a trial of the base went wrong. `log` is the end of the output, with what failed tests say. */
export interface Failure {
  stage: 'setup' | 'build' | 'tests';
  log: string;
}

/** A change that `doctor --fix` tries. A key that is set to undefined is removed. */
export interface Remedy {
  /** A sentence for the owner, who sees it if the change is kept. */
  why: string;
  suite?: Pick<SuiteSection, 'preset' | 'install' | 'runner'>;
  /** Starts in the suite's folder. */
  build?: string;
}

/** Output which shows that the machine or the policy is at fault, so that no change to the code could help. */
export interface Cause {
  kind: 'toolchain' | 'package' | 'program';
  pattern: RegExp;
  /** One sentence; or nothing, where what is missing may be the project's own. `files` are the project's. */
  say(match: RegExpExecArray, files: string[]): string | undefined;
}

/** A version, as its leading numbers, and the file that asks for it. */
export interface Wanted {
  version: string | undefined;
  source: string;
}

/** A language's toolchain, and where a project says which version it wants. */
export interface Toolchain {
  name: string;
  /** Prints the version, in the sandbox. */
  probe: string;
  /** Each version that the folder asks for. The manifest's lowest comes first. */
  wanted(folder: Folder): Wanted[];
}

/** A language and its package managers: how its projects are recognised, and mended. */
export interface Ecosystem {
  runners: Partial<Record<PresetName, TestRunner>>;
  /** The names of the files that mark a project or a package. */
  manifest: RegExp;
  /** Asked of the project, and of each folder below it that has a manifest. */
  detect(folder: Folder): Detection | undefined;
  /** A weaker guess, for a project in which no ecosystem has detected tests. */
  fallback?(project: Folder): Detection | undefined;
  /** Whether the suites of `outer` also run the tests of `inner`, a package below it. By default they do. */
  covers?(outer: Folder, inner: Folder): boolean;
  /** What to try, likeliest first, when a suite of one of its presets has failed. It is asked again after each change. */
  remedies?(folder: Folder, suite: SuiteSection, failure: Failure): Remedy[];
  causes?: Cause[];
  toolchain?: Toolchain;
}
