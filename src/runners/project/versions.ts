import type { Wanted } from '../runner.js';
import type { Folder } from './folder.js';

/** The first numbers in a text such as `>=3.9,<4` or `v22.1.0`. */
export function versionIn(text: string | undefined): string | undefined {
  return /\d+(?:\.\d+){0,2}/.exec(text ?? '')?.[0];
}

/** What these version files ask for, and what asdf's, mise's and a dev container's say of `tool`, a pattern for its names. */
export function pinnedVersions(folder: Folder, files: string[], tool: string): Wanted[] {
  const shared: [string, string][] = [
    ['.tool-versions', `^(?:${tool}) +(\\S+)`],
    ['mise.toml', `^(?:${tool}) *= *(.+)`],
    ['.devcontainer/devcontainer.json', `"image" *: *"[^"]*\\b(?:${tool}):(?:\\d-(?=\\d))?(\\d[^"]*)`],
  ];
  return [
    ...files.map((source) => ({ source, version: versionIn(folder.readNearest(source).replace(/#.*/g, '')) })),
    ...shared.map(([source, pattern]) => ({
      source,
      version: versionIn(new RegExp(pattern, 'm').exec(folder.readNearest(source))?.[1]),
    })),
  ];
}
