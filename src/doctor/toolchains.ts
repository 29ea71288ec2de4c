import { TailSink } from '../host/streams.js';
import { ECOSYSTEMS } from '../runners/index.js';
import type { Folder } from '../runners/project/folder.js';
import { versionIn } from '../runners/project/versions.js';
import type { Workbench } from '../workspace/bench.js';

const PROBE_MS = 60_000;

/**
 * A sentence for each toolchain that the sandbox has in a version other than the project asks for. A manifest gives the
 * lowest that works. A version file gives the one that the maintainers use, so a newer one is named only if `strict`.
 */
export async function wrongToolchains(
  { driver, holder, policy }: Workbench,
  project: Folder,
  strict: boolean,
): Promise<string[]> {
  const folders = [...new Set(['', ...policy.suites.map(({ folder }) => folder)])].map(project.below);
  const sentences: string[] = [];
  for (const { toolchain, manifest } of ECOSYSTEMS) {
    const own = folders.filter(({ files }) => files.some((file) => manifest.test(file)));
    const wanted = own.flatMap((folder) => toolchain?.wanted(folder) ?? []).filter(({ version }) => version);
    if (!toolchain || wanted.length === 0) continue;
    const output = new TailSink(4096);
    const sandbox = await driver.open({ id: `doctor-toolchain-${process.pid}`, holder });
    const { exitCode } = await sandbox
      .run({ command: toolchain.probe, stdout: output, stderr: output, signal: AbortSignal.timeout(PROBE_MS) })
      .finally(() => sandbox.destroy());
    const found = exitCode === 0 ? versionIn(output.text()) : undefined;
    const order = (version = ''): number => (found ? compare(found, version) : -1);
    const wrong =
      wanted.find(({ version }) => order(version) < 0) ??
      wanted.find(({ version, source }) => strict && !manifest.test(source) && order(version) > 0);
    if (wrong)
      sentences.push(
        `${wrong.source} asks for ${toolchain.name} ${wrong.version}, and the sandbox has ${found ?? 'none'}.`,
      );
  }
  return sentences;
}

/** By the first two numbers, as far as `wanted` gives them. A patch release is seldom the cause. */
function compare(found: string, wanted: string): number {
  const have = found.split('.').map(Number);
  return (
    wanted
      .split('.')
      .slice(0, 2)
      .map((part, index) => (have[index] ?? 0) - Number(part))
      .find(Boolean) ?? 0
  );
}
